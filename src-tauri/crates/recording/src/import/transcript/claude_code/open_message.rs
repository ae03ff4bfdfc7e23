//! One message whose lines may not all have been read yet.

use std::collections::HashSet;

use blockstop_wire::json::{Fields, member};
use blockstop_wire::words::count;
use blockstop_wire::{Dialect, Json, fields};

use crate::import::transcript::rebuilt::RebuiltResponse;
use crate::origin::FilePlace;

/// No model writes this much at once, so past it a line with the same id starts another message.
const MESSAGE_BYTES: usize = 8 << 20;
const INPUT_COUNTS: [&str; 3] = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

pub struct OpenMessage {
    pub response: RebuiltResponse,
    source: Source,
    id: String,
    request: Option<String>,
    /// The ids of its lines and of its calls, since either may be written twice.
    seen: HashSet<String>,
    blocks: usize,
    has_calls: bool,
    usage: Fields,
    stop_reason: Option<String>,
    stop_details: Option<Json>,
    followed_by: Option<UserLine>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Blocks,
    /// The provider's own events, which the lines of its blocks only repeat.
    Events {
        open_blocks: usize,
        has_last_event: bool,
    },
    /// Nothing is to be added.
    Whole,
}

#[derive(Clone, Copy, PartialEq)]
enum UserLine {
    Results,
    Prompt,
    /// Claude Code tells the model that its stream broke off.
    BrokeOff,
}

impl OpenMessage {
    pub fn whole(response: RebuiltResponse) -> Self {
        Self {
            response,
            source: Source::Whole,
            id: String::new(),
            request: None,
            seen: HashSet::new(),
            blocks: 0,
            has_calls: false,
            usage: Fields::new(),
            stop_reason: None,
            stop_details: None,
            followed_by: None,
        }
    }

    fn new(source: Source, line: &Fields, message: &Fields) -> Self {
        let (id, request) = (member(message, "id").unwrap_or_default(), request_of(line));
        Self { source, id, request, ..Self::whole(RebuiltResponse::new(Dialect::Anthropic, line)) }
    }

    pub fn from_start(line: &Fields, event: &Fields, place: FilePlace) -> Self {
        let source = Source::Events { open_blocks: 0, has_last_event: false };
        let mut open = Self::new(source, line, &member(event, "message").unwrap_or_default());
        open.response.write(place, event);
        open
    }

    pub fn from_blocks(line: &Fields, message: &Fields, place: FilePlace) -> Self {
        let mut open = Self::new(Source::Blocks, line, message);
        let start = fields! {
            "id": open.id,
            "type": "message",
            "role": "assistant",
            "model": message.get("model"),
            "content": [(); 0],
            "usage": member::<Fields>(message, "usage").unwrap_or_default(),
        };
        open.response.write(place, &fields! { "type": "message_start", "message": start });
        open.add_blocks(line, message, place);
        open
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.source != Source::Whole && self.id == id
    }

    pub fn is_streamed(&self) -> bool {
        matches!(self.source, Source::Events { .. })
    }

    /// Whether a line with its id is part of it. Some gateways give every message the same id.
    pub fn goes_on_in(&self, line: &Fields, message: &Fields) -> bool {
        if self.is_streamed() {
            return true;
        }
        if self.response.bytes() > MESSAGE_BYTES {
            return false;
        }
        if member::<String>(line, "uuid").is_some_and(|uuid| self.seen.contains(&uuid)) {
            return self.followed_by != Some(UserLine::Prompt);
        }
        if let Some(index) = member::<usize>(line, "apiBlockIndex") {
            return index > 0;
        }
        if let Some((ours, theirs)) = self.request.as_ref().zip(request_of(line)) {
            return *ours == theirs;
        }
        let usage: Fields = member(message, "usage").unwrap_or_default();
        match self.followed_by {
            None => true,
            Some(UserLine::Results) => INPUT_COUNTS.iter().all(|key| usage.get(*key) == self.usage.get(*key)),
            Some(UserLine::Prompt | UserLine::BrokeOff) => false,
        }
    }

    pub fn add_blocks(&mut self, line: &Fields, message: &Fields, place: FilePlace) {
        if self.is_streamed() || member(line, "uuid").is_some_and(|uuid| !self.seen.insert(uuid)) {
            return;
        }
        self.followed_by = None;
        self.usage.extend(member::<Fields>(message, "usage").unwrap_or_default());
        if let Some(reason) = member(message, "stop_reason") {
            self.stop_reason = Some(reason);
            self.stop_details = member(message, "stop_details");
        }
        let blocks = match message.get("content") {
            Some(text) if text.text().starts_with('"') => vec![fields! { "type": "text", "text": text }],
            _ => member(message, "content").unwrap_or_default(),
        };
        for block in blocks {
            if member(&block, "id").is_none_or(|id| self.seen.insert(id)) {
                self.add_block(block, place);
            }
        }
    }

    fn add_block(&mut self, mut block: Fields, place: FilePlace) {
        let kind: String = member(&block, "type").unwrap_or_default();
        let mut take = |key: &str, empty: Json| block.get_mut(key).map(|value| std::mem::replace(value, empty));
        let delta = match kind.as_str() {
            "text" => take("text", Json::of("")).map(|text| fields! { "type": "text_delta", "text": text }),
            "thinking" => {
                take("thinking", Json::of("")).map(|text| fields! { "type": "thinking_delta", "thinking": text })
            }
            kind if kind.ends_with("tool_use") => take("input", Json::empty_object())
                .map(|input| fields! { "type": "input_json_delta", "partial_json": self.input_text(&input) }),
            _ => None,
        };
        let index = self.blocks;
        self.blocks += 1;
        self.has_calls |= kind == "tool_use";
        self.response.write(place, &fields! { "type": "content_block_start", "index": index, "content_block": block });
        if let Some(delta) = delta {
            self.response.append(&fields! { "type": "content_block_delta", "index": index, "delta": delta });
        }
        self.response.append(&fields! { "type": "content_block_stop", "index": index });
    }

    /// As a JSON string. An input that did not parse is saved in a wrapper, and only its start if it is long.
    fn input_text(&mut self, input: &Json) -> Json {
        const WRAPPER: &str = "__unparsedToolInput";
        let unparsed = input.text().contains(WRAPPER).then(|| member::<Fields>(&input.read()?, WRAPPER)).flatten();
        let Some((raw, unparsed)) = unparsed.as_ref().and_then(|unparsed| Some((unparsed.get("raw")?, unparsed)))
        else {
            return Json::of(input.text());
        };
        let kept = raw.read::<String>().map(|raw| raw.encode_utf16().count().max(raw.len()));
        if let Some((kept, all)) = kept.zip(member::<usize>(unparsed, "len")).filter(|(kept, all)| kept < all) {
            self.response.falls_short(format!(
                "Claude Code could not parse an input of {}, and saved only the first {kept}, so it may have broken later.",
                count(all, "character")
            ));
        }
        raw.clone()
    }

    pub fn add_event(&mut self, event: &Fields, place: FilePlace) {
        let Source::Events { open_blocks, has_last_event } = &mut self.source else { return };
        match member(event, "type") {
            Some("content_block_start") => {
                *open_blocks += 1;
                self.has_calls |= member::<Fields>(event, "content_block")
                    .is_some_and(|block| member(&block, "type") == Some("tool_use"));
            }
            Some("content_block_stop") => *open_blocks = open_blocks.saturating_sub(1),
            Some("message_delta") if let Some(delta) = member::<Fields>(event, "delta") => {
                self.stop_reason = member(&delta, "stop_reason").or(self.stop_reason.take());
            }
            // Claude Code closes a stream that broke off with a last event of its own.
            Some("message_stop") if self.stop_reason.is_none() => return self.followed_by = Some(UserLine::BrokeOff),
            Some("message_stop") => *has_last_event = true,
            _ => {}
        }
        self.response.write(place, event);
    }

    pub fn note_user(&mut self, line: &Fields) {
        if self.followed_by == Some(UserLine::BrokeOff) {
            return;
        }
        let content = member::<Fields>(line, "message").and_then(|mut message| message.swap_remove("content"));
        let content = content.as_ref().map_or("", Json::text);
        if content.contains("\"tool_result\"") {
            self.followed_by.get_or_insert(UserLine::Results);
        } else if !is_own(line) {
            self.followed_by = Some(UserLine::Prompt);
        } else if self.followed_by != Some(UserLine::Prompt)
            && content.contains("response above was cut off mid-stream")
        {
            self.followed_by = Some(UserLine::BrokeOff);
        }
    }

    /// The line that ends a printed run has the last stop reason, which the lines of blocks lack.
    pub fn note_result(&mut self, line: &Fields) {
        if self.source == Source::Blocks && self.stop_reason.is_none() && self.followed_by.is_none() {
            // A message of Claude Code's own gives this reason, whatever happened.
            self.stop_reason = member(line, "stop_reason").filter(|reason| reason != "stop_sequence");
        }
    }

    /// `is_cut` says that the file breaks off in what may be another of its lines.
    pub fn finish(mut self, is_cut: bool) -> RebuiltResponse {
        let implied = if self.has_calls { "tool_use" } else { "end_turn" };
        let reason = match (self.source, self.stop_reason.as_deref()) {
            (Source::Whole | Source::Events { has_last_event: true, .. }, _) => return self.response,
            (Source::Events { .. }, Some(_)) => None,
            _ if self.followed_by == Some(UserLine::BrokeOff) => return self.response,
            (Source::Events { open_blocks: 0, .. }, None) if is_cut => Some(implied),
            (Source::Events { .. }, None) => return self.response,
            (Source::Blocks, Some("tool_use")) if is_cut => Some(implied),
            (Source::Blocks, saved) => Some(saved.unwrap_or(implied)),
        };
        if let Some(reason) = reason {
            let delta = fields! { "stop_reason": reason, "stop_details": self.stop_details };
            self.response.append(&fields! { "type": "message_delta", "delta": delta, "usage": self.usage });
        }
        self.response.append(&fields! { "type": "message_stop" });
        self.response
    }
}

/// Whether Claude Code wrote a line in the user's name.
pub fn is_own(line: &Fields) -> bool {
    ["isMeta", "isSynthetic"].iter().any(|key| member(line, key) == Some(true))
}

fn request_of(line: &Fields) -> Option<String> {
    member(line, "requestId").or_else(|| member(line, "requestRef"))
}
