//! What a request holds beside its system prompt, messages and tools: its settings, and its cache markers.

use super::sent::{SentHistory, SentTool};
use crate::object::{Items, Object, RawJson};

/// No API wraps its request in more.
const DEEPEST: usize = 4;

/// The rest of `body`, from which `history` and `tools` were read, each value with its path.
pub fn unread_members<'a>(body: &'a str, history: &SentHistory, tools: &[SentTool]) -> Vec<(String, &'a str)> {
    let system = history.system.iter().map(|block| block.raw);
    let read =
        system.chain(history.messages.iter().map(|message| message.raw)).chain(tools.iter().map(|tool| tool.raw));
    let mut starts: Vec<_> = read.map(|raw| raw.get().as_ptr()).collect();
    starts.sort_unstable();
    let mut search = Search { starts, found: Vec::new() };
    search.object("", &Object::parse(body).unwrap_or_default(), 0);
    search.found
}

struct Search<'a> {
    /// Where each value that was read begins, in order.
    starts: Vec<*const u8>,
    found: Vec<(String, &'a str)>,
}

impl<'a> Search<'a> {
    fn object(&mut self, prefix: &str, object: &Object<'a>, depth: usize) {
        for (key, value) in object.members() {
            let path = format!("{prefix}{key}");
            match (self.first_read_in(value), Items::of(value)) {
                (None, _) => self.found.push((path, value.get())),
                // Such as a tool that the provider runs, which has no name.
                (Some(_), Some(items)) => {
                    for (position, item) in items.enumerate() {
                        if self.first_read_in(item).is_none() && !Object::of(item).has("cachePoint") {
                            self.found.push((format!("{path}[{position}]"), item.get()));
                        }
                    }
                }
                (Some(start), None) if start != value.get().as_ptr() && depth < DEEPEST => {
                    self.object(&format!("{path}."), &Object::of(value), depth + 1);
                }
                (Some(_), None) => {}
            }
        }
    }

    fn first_read_in(&self, value: RawJson) -> Option<*const u8> {
        let span = value.get().as_bytes().as_ptr_range();
        let first = self.starts.get(self.starts.partition_point(|start| *start < span.start))?;
        span.contains(first).then_some(*first)
    }
}

/// Asks the provider to cache the request up to here.
#[derive(Clone, Debug, PartialEq)]
pub struct CacheMarker {
    /// Such as `1h`.
    pub ttl: Option<String>,
}

/// The marker on a tool, message or block of `body`. Converse's is the next item of the list.
pub fn cache_marker(body: &str, marked: RawJson) -> Option<CacheMarker> {
    let own = || {
        memchr::memmem::find(marked.get().as_bytes(), b"\"cache_control\"")?;
        Object::of(marked).object("cache_control")
    };
    let next = || {
        let rest = body.get(body.substr_range(marked.get())?.end..)?.trim_ascii_start().strip_prefix(',')?;
        let member = rest.trim_ascii_start().strip_prefix('{')?.trim_ascii_start().strip_prefix("\"cachePoint\"")?;
        let value = member.trim_ascii_start().strip_prefix(':')?;
        Object::parse(value.get(..=value.find('}')?)?)
    };
    own().or_else(next).map(|marker| CacheMarker { ttl: marker.string("ttl") })
}
