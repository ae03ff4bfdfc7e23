//! The parts of a request that a provider caches, and the first of them that differs in a later request.

use std::collections::HashSet;
use std::iter::Skip;
use std::str::Split;
use std::sync::Arc;
use std::time::Duration;

use crate::difference::first_difference;
use crate::finding::MissCause;
use crate::object::Object;
use crate::read_request::SentRequest;
use crate::request::{CacheMarker, Digest, Role, SentBlock, SentContent, SentMessage, cache_marker};
use crate::words::{count, excerpt, quote};

/// Providers document that a change to one of these starts another cache.
const CACHED_SETTINGS: [&str; 9] = [
    "thinking",
    "tool_choice",
    "output_config",
    "speed",
    "reasoning",
    "reasoning_effort",
    "response_format",
    "prompt_cache_key",
    "additionalModelRequestFields",
];
/// Claude Code puts this block first, with a value that may change in each request. The provider does not cache it.
const BILLING_BLOCK: &str = "x-anthropic-billing-header:";
const QUOTED_CHARS: usize = 80;
const MINUTE: Duration = Duration::from_secs(60);

pub struct CachePrefix {
    pub(super) model: Option<String>,
    tools: Arc<[(String, Digest)]>,
    /// If not, any tools were offered in its messages, and so stay with a history that the provider keeps.
    lists_tools: bool,
    /// The system prompt that the API keeps apart, and then the one that opens the list of messages.
    system: [Arc<str>; 2],
    settings: Vec<(&'static str, String)>,
    /// One for each message after those that open the list.
    pub messages: Vec<Digest>,
    /// The position in the request's own list of the first of `messages`.
    pub first_message: usize,
    /// Its messages follow others, which the provider keeps.
    pub is_partial: bool,
    /// How many of `messages` lie before its last cache marker. `None` if it has no marker at all.
    pub(super) marked: Option<usize>,
    /// The time for which the provider keeps all of it.
    pub(super) lifetime: Duration,
}

#[derive(Clone, Debug)]
pub struct PrefixChange {
    pub(super) cause: MissCause,
    /// A sentence without its full stop.
    pub(super) what: String,
    pub(super) request_path: Option<String>,
}

impl CachePrefix {
    pub fn of(request: &SentRequest) -> Self {
        let all = &request.history.messages;
        let first_message = all.iter().take_while(|message| message.role == Role::System).count();
        let opening = all[..first_message].iter().flat_map(|message| &message.blocks);
        let tools = request.settings.tools.iter().flatten();
        // A deferred tool is loaded after the prefix.
        let tools = tools.filter(|tool| Object::of(tool.raw).read("defer_loading") != Some(true));
        let (marked, marker) = last_marker(request, first_message).unzip();
        let ttl = marker.and_then(|marker| marker.ttl).or_else(|| request.members.string("prompt_cache_retention"));
        let lifetime = match ttl.as_deref() {
            Some("24h") => 24 * 60 * MINUTE,
            Some("1h") => 60 * MINUTE,
            _ => 5 * MINUTE,
        };
        let setting = |key| Some((key, request.members.raw(key)?.get().to_owned()));
        Self {
            model: request.settings.model.clone(),
            tools: tools.map(|tool| (tool.name.clone(), Digest::of_tool(tool))).collect(),
            lists_tools: request.members.items("tools").next().is_some(),
            system: [system_text(request.history.system.iter()), system_text(opening)],
            settings: CACHED_SETTINGS.into_iter().filter_map(setting).collect(),
            messages: all[first_message..].iter().map(Digest::of_message).collect(),
            first_message,
            is_partial: request.has_stored_history,
            marked,
            lifetime,
        }
    }

    pub fn system_digest(&self) -> Digest {
        Digest::of(&self.system)
    }

    /// Whether it hands the history to another model with other instructions, which could never have shared a cache.
    pub fn is_for_other_agent(&self, earlier: &Self) -> bool {
        self.model != earlier.model && (self.tools != earlier.tools || self.system != earlier.system)
    }

    /// Takes what a partial request leaves to the provider from the request before it, and keeps what is the same in
    /// both only once.
    pub fn share_with(&mut self, earlier: &Self) {
        if self.tools == earlier.tools || self.is_partial && self.tools.is_empty() && !earlier.lists_tools {
            self.tools = earlier.tools.clone();
        }
        if self.system[0] == earlier.system[0] {
            self.system[0] = earlier.system[0].clone();
        }
        if self.system[1] == earlier.system[1] || self.is_partial {
            self.system[1] = earlier.system[1].clone();
        }
    }

    /// Roughly the memory that it adds to what other prefixes hold.
    pub fn own_bytes(&self) -> usize {
        let system = self.system.iter().filter(|text| Arc::strong_count(text) == 1).map(|text| text.len());
        let tools = if Arc::strong_count(&self.tools) == 1 { 64 * self.tools.len() } else { 0 };
        let settings = self.settings.iter().map(|(_, value)| value.len());
        system.chain(settings).sum::<usize>() + tools + size_of_val(self.messages.as_slice())
    }

    /// The first thing that differs, in the order in which providers cache. `request` is this prefix's own, and `since`
    /// is what a sentence calls the earlier one.
    pub fn change_since(&self, earlier: &Self, since: &str, request: &SentRequest) -> Option<PrefixChange> {
        let change = |cause, what: String, request_path| Some(PrefixChange { cause, what, request_path });
        if let Some((old, new)) = earlier.model.as_ref().zip(self.model.as_ref()).filter(|(old, new)| old != new) {
            let what = format!("The model changed from {} in {since} to {}", excerpt(old, 80), excerpt(new, 80));
            return change(MissCause::Settings, what, None);
        }
        if let Some(what) = tool_change(&earlier.tools, &self.tools) {
            let path = ["tools", "toolConfig"].into_iter().find(|key| request.members.has(key));
            return change(MissCause::Tools, format!("{what} since {since}"), path.map(String::from));
        }
        let list = request.dialect.history_key();
        if let Some(at) = (0..2).find(|at| earlier.system[*at] != self.system[*at]) {
            let keys = ["system", "instructions", "systemInstruction", "system_instruction"];
            let apart = keys.into_iter().find(|key| request.members.has(key)).map(String::from);
            let path = if at == 0 { apart } else { Some(format!("{list}[0]")) };
            return change(MissCause::System, line_change(&earlier.system[at], &self.system[at], since), path);
        }
        if let Some(key) = CACHED_SETTINGS.into_iter().find(|key| !self.has_same_setting(earlier, key)) {
            let [old, new] = [earlier, self].map(|prefix| excerpt(prefix.setting(key).unwrap_or("unset"), 60));
            let what = format!("The setting {key} changed from {old} in {since} to {new}");
            return change(MissCause::Settings, what, self.setting(key).map(|_| key.to_owned()));
        }
        if self.is_partial || earlier.is_partial {
            return None;
        }
        let cached = earlier.marked.unwrap_or(earlier.messages.len());
        let at = (0..cached).find(|at| self.messages.get(*at) != earlier.messages.get(*at))?;
        let position = self.first_message + at;
        let path = format!("{list}[{position}]");
        let kept = self.messages.get(at).and_then(|now| earlier.messages[at..].iter().position(|old| old == now));
        let what = match (kept, request.history.messages.get(position)) {
            (Some(dropped), _) => format!("The client dropped {} of {since} at {path}", count(dropped, "message")),
            (None, Some(message)) if message.role == Role::Assistant && at + 1 == earlier.messages.len() => {
                format!("The client dropped the last message of {since}, at {path}")
            }
            (None, Some(message)) => format!("{path}, {}, changed since {since}", describe(message)),
            (None, None) => format!("The messages of {since} from {path} on were dropped"),
        };
        change(MissCause::Messages, what, Some(path))
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|(other, _)| *other == key).map(|(_, value)| value.as_str())
    }

    fn has_same_setting(&self, other: &Self, key: &str) -> bool {
        let [ours, theirs] = [self, other].map(|prefix| prefix.setting(key).unwrap_or("null"));
        first_difference(ours, theirs).is_none()
    }
}

/// With how many messages lie before it, not counting those that open the list.
fn last_marker(request: &SentRequest, first_message: usize) -> Option<(usize, CacheMarker)> {
    let (history, on) = (&request.history, |marked| cache_marker(request.body, marked));
    if let Some(automatic) = request.members.object("cache_control") {
        return Some((history.messages.len() - first_message, CacheMarker { ttl: automatic.string("ttl") }));
    }
    let in_blocks = |blocks: &[SentBlock]| blocks.iter().rev().find_map(|block| cache_marker(request.body, block.raw));
    let mut messages = history.messages.iter().enumerate().rev();
    let in_messages = messages.find_map(|(at, message)| {
        Some(((at + 1).saturating_sub(first_message), in_blocks(&message.blocks).or_else(|| on(message.raw))?))
    });
    let in_tools = || request.settings.tools.iter().flatten().rev().find_map(|tool| on(tool.raw));
    in_messages.or_else(|| Some((0, in_blocks(&history.system).or_else(in_tools)?)))
}

fn system_text<'a>(blocks: impl Iterator<Item = &'a SentBlock<'a>>) -> Arc<str> {
    let texts = blocks.filter_map(SentBlock::text);
    // The line stays, so that the others have the numbers that the user sees.
    let texts = texts.map(|text| if text.starts_with(BILLING_BLOCK) { BILLING_BLOCK } else { text });
    texts.collect::<Vec<_>>().join("\n\n").into()
}

fn tool_change(old: &[(String, Digest)], new: &[(String, Digest)]) -> Option<String> {
    let at = (0..old.len().max(new.len())).find(|at| old.get(*at) != new.get(*at))?;
    let [old_names, new_names] = [old, new].map(|tools| tools.iter().map(|(name, _)| name).collect::<HashSet<_>>());
    let [was, is] = [old, new].map(|tools| tools.get(at).map(|(name, _)| name));
    let (name, how) = match (was, is) {
        (Some(was), _) if !new_names.contains(was) => (was, "was removed"),
        (_, Some(is)) if !old_names.contains(is) => (is, "was added"),
        (Some(was), Some(is)) if was == is => (is, "has had another description or schema"),
        _ => (is.or(was)?, "has had another place in the list"),
    };
    Some(format!("The tool {} {how}", excerpt(name, QUOTED_CHARS)))
}

fn line_change(old: &str, new: &str, since: &str) -> String {
    let same = old.split('\n').zip(new.split('\n')).take_while(|(old, new)| old == new).count();
    let [mut old_lines, mut new_lines] = [old, new].map(|text| text.split('\n').skip(same));
    let (was, is) = (old_lines.next(), new_lines.next());
    let line = format!("Line {} of the system prompt", same + 1);
    let first_words = |first: &str, rest: &mut Skip<Split<char>>| {
        let is_said = |line: &&str| !line.trim().is_empty();
        quote(Some(first).filter(is_said).or(rest.find(is_said)).unwrap_or_default(), QUOTED_CHARS)
    };
    match (was.filter(|_| !old.is_empty()), is.filter(|_| !new.is_empty())) {
        (Some(was), Some(is)) if was.trim_end() == is.trim_end() => {
            format!("{line} ends in other white space than in {since}")
        }
        (Some(was), Some(is)) if old_lines.next() == Some(is) && !was.trim().is_empty() => {
            format!("{line}, {}, was removed since {since}", quote(was, QUOTED_CHARS))
        }
        (Some(was), Some(is)) if new_lines.next() == Some(was) && !is.trim().is_empty() => {
            format!("{line}, {}, was added since {since}", quote(is, QUOTED_CHARS))
        }
        (Some(was), Some(is)) => {
            let common = was.bytes().zip(is.bytes()).take_while(|(was, is)| was == is).count();
            let from = if common < QUOTED_CHARS / 2 { 0 } else { was.floor_char_boundary(common - QUOTED_CHARS / 3) };
            let [was, is] = [was, is]
                .map(|line| quote(&format!("{}{}", if from > 0 { "…" } else { "" }, &line[from..]), QUOTED_CHARS));
            format!("{line} was {was} in {since}, and is now {is}")
        }
        (Some(was), None) => format!("{line}, {}, was removed since {since}", first_words(was, &mut old_lines)),
        (None, is) => {
            format!("{line}, {}, was added since {since}", first_words(is.unwrap_or_default(), &mut new_lines))
        }
    }
}

fn describe(message: &SentMessage) -> String {
    let kind = message.blocks.iter().find_map(|block| match &block.content {
        SentContent::Result { .. } => Some("a tool's result".to_owned()),
        SentContent::Call { name, .. } => Some(format!("a call to {}", excerpt(name, QUOTED_CHARS))),
        _ => None,
    });
    kind.unwrap_or_else(|| match message.role {
        Role::Assistant => "a reply of the model".into(),
        Role::User => "a message of the user".into(),
        Role::System => "a system message".into(),
        Role::Tool | Role::Unknown => "a message".into(),
    })
}
