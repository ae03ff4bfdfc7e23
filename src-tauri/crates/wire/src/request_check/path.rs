//! Places in a request's body, written as the APIs write them: `messages[2].content[0]`.

use std::cell::OnceCell;
use std::ops::Range;

use crate::object::{Items, Object, RawJson};

/// No API keeps a tool further down.
const DEEPEST: usize = 8;

/// Finds the paths of values that were read from one body. Most requests need none, and so are not read again.
pub(super) struct PathFinder<'a> {
    body: &'a str,
    members: OnceCell<Object<'a>>,
}

impl<'a> PathFinder<'a> {
    pub fn within(body: &'a str) -> Self {
        Self { body, members: OnceCell::new() }
    }

    pub fn of(&self, value: RawJson) -> String {
        let start = value.get().as_ptr();
        let holds = |outer: RawJson| outer.get().as_bytes().as_ptr_range().contains(&start);
        let member = |object: &Object<'a>| {
            object.members().find(|(_, inner)| holds(*inner)).map(|(key, inner)| (format!(".{key}"), inner))
        };
        let first = member(self.members.get_or_init(|| Object::parse(self.body).unwrap_or_default()));
        let steps = std::iter::successors(first, |(_, outer)| match Items::of(*outer) {
            _ if outer.get().as_ptr() == start => None,
            Some(items) => items.enumerate().find(|(_, item)| holds(*item)).map(|(at, item)| (format!("[{at}]"), item)),
            None => member(&Object::of(*outer)),
        });
        steps.take(DEEPEST).map(|(step, _)| step).collect::<String>().trim_prefix('.').to_owned()
    }
}

/// Where the value at a path lies in `body`. A provider's path may go on into its own model of the request, so this
/// follows it as far as it leads.
pub fn span_of(body: &str, path: &str) -> Option<Range<usize>> {
    let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    let (request, list) = (Object::parse(body)?, steps.next()?);
    // Some services take an API's request inside one of their own.
    let mut value = request.raw(list).or_else(|| request.object("request")?.raw(list))?;
    for step in steps.take(DEEPEST) {
        let inner = match Items::of(value) {
            Some(mut items) => step.parse().ok().and_then(|position| items.nth(position)),
            None => Object::of(value).raw(step),
        };
        let Some(inner) = inner else { break };
        value = inner;
    }
    body.substr_range(value.get()).map(Range::from)
}
