//! Reads Converse events, and a whole response from the operation that does not stream.

use foldhash::HashSet;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::dialect::api::{Decode, Emit};
use crate::dialect::{bedrock, unknown_frames};
use crate::event::{BlockIndex, BlockStart, Event, FrameLabel, Stop, StopKind, Terminator, Usage};
use crate::fields;
use crate::frame::{Container, Frame};
use crate::json::{Fields, Json, TextPiece, member, members};

const EVENTS: [&str; 6] =
    ["contentBlockDelta", "contentBlockStart", "contentBlockStop", "messageStart", "messageStop", "metadata"];

#[derive(Default)]
struct Converse {
    /// Text and reasoning have no start of their own, so their first delta opens them.
    opened: HashSet<BlockIndex>,
    stopped: bool,
    has_metadata: bool,
    dumped: bool,
    /// Nova's own events give each token of text a block of its own, and these are read as one.
    joins_text: bool,
    /// The text block that the next token joins.
    text: Option<BlockIndex>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(default)]
    content_block_index: BlockIndex,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    start: Option<&'a RawValue>,
    stop_reason: Option<String>,
    usage: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delta<'a> {
    #[serde(borrow)]
    text: Option<TextPiece<'a>>,
    #[serde(borrow)]
    tool_use: Option<ToolUse<'a>>,
    #[serde(borrow)]
    reasoning_content: Option<Reasoning<'a>>,
    citation: Option<Json>,
    tool_result: Option<Vec<Json>>,
    image: Option<Json>,
}

#[derive(Deserialize)]
struct ToolUse<'a> {
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reasoning<'a> {
    #[serde(borrow)]
    text: Option<TextPiece<'a>>,
    signature: Option<String>,
    redacted_content: Option<Json>,
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    // Plenty of other JSON has a "metadata" member.
    let is_usage = |payload: &str| fields.len() == 1 && payload.contains("\"inputTokens\"");
    let event = bedrock::named(frame).is_some_and(|(name, payload)| {
        EVENTS[..5].contains(&name) || bedrock::is_exception(name) || name == "metadata" && is_usage(payload)
    });
    let dumped = frame.container != Container::Binary;
    (event || is_whole(fields)).then(|| Box::new(Converse { dumped, ..Converse::default() }) as _)
}

/// For the same events as Nova sends them through InvokeModel.
pub fn for_nova(event: &Frame, dumped: bool) -> Option<Box<dyn Decode>> {
    let is_known = bedrock::named(event).is_some_and(|(name, _)| EVENTS.contains(&name));
    is_known.then(|| Box::new(Converse { dumped, joins_text: true, ..Converse::default() }) as _)
}

fn is_whole(fields: &Fields) -> bool {
    fields.contains_key("output") && fields.contains_key("stopReason")
}

impl Decode for Converse {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        let Some((name, payload)) = bedrock::named(frame) else { return unknown_frames::lost("it has no name", emit) };
        let Some(label) = EVENTS.into_iter().find(|known| *known == name) else {
            return match frame.fields() {
                _ if bedrock::is_exception(name) => bedrock::exception(name, payload, emit),
                whole if is_whole(&whole) => self.whole(&whole, emit),
                _ => unknown_frames::unknown(name, frame, emit),
            };
        };
        let payload = match serde_json::from_str::<Payload>(payload) {
            Ok(payload) => payload,
            Err(why) => return unknown_frames::lost(&why.to_string(), emit),
        };
        let mut index = payload.content_block_index;
        if self.joins_text {
            match label {
                "contentBlockDelta" if payload.delta.as_ref().is_some_and(|delta| delta.text.is_some()) => {
                    index = *self.text.get_or_insert(index);
                }
                "contentBlockStop" if self.text == Some(index) => return FrameLabel::event(label),
                "contentBlockStop" => {}
                _ => self.text.take().into_iter().for_each(|text| self.close(text, emit)),
            }
        }
        match label {
            "contentBlockDelta" if self.delta(index, payload.delta.unwrap_or_default(), emit) => {}
            "contentBlockDelta" => return unknown_frames::unknown("", frame, emit),
            "contentBlockStart" => self.start(index, &members(payload.start), emit),
            "contentBlockStop" => self.close(index, emit),
            "messageStart" => {
                // A message has no id here, so a start that follows content can only be a new one.
                if !self.opened.is_empty() {
                    *self = Self { dumped: self.dumped, joins_text: self.joins_text, ..Self::default() };
                    emit(Event::Restart);
                }
                emit(Event::Start { id: None, model: None });
            }
            "messageStop" => self.stop(payload.stop_reason, emit),
            _ => {
                self.has_metadata = true;
                emit(usage(&members(payload.usage)));
            }
        }
        if self.stopped && self.has_metadata {
            emit(Event::End(Terminator::LastEvent));
        }
        FrameLabel::event(label)
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        matches!(bedrock::named(frame), Some(("messageStart", _))) || is_whole(&frame.fields())
    }

    fn needs_no_terminator(&self) -> bool {
        self.dumped
    }
}

impl Converse {
    fn start(&mut self, index: BlockIndex, start: &Fields, emit: Emit) {
        let Some((label, block)) = start.first() else { return };
        let fields: Fields = block.read().unwrap_or_default();
        let text = |key| member::<String>(&fields, key).unwrap_or_default();
        let kind = match label.as_str() {
            "toolUse" => {
                let input = member::<Json>(&fields, "input").map(|input| input.text().to_owned());
                let call = BlockStart::Call {
                    id: text("toolUseId"),
                    name: text("name"),
                    server: text("type") == "server_tool_use",
                    input,
                };
                self.opened.insert(index);
                return emit(Event::Open { index, kind: call, fields: Fields::new() });
            }
            "toolResult" | "image" => {
                BlockStart::Opaque { label: label.clone(), answers: member(&fields, "toolUseId"), reasoning: false }
            }
            _ => {
                emit(unknown_frames::unknown_block(label));
                BlockStart::Opaque { label: label.clone(), answers: None, reasoning: false }
            }
        };
        self.opened.insert(index);
        emit(Event::Open { index, kind, fields });
    }

    /// Returns whether the delta was of a known kind.
    fn delta(&mut self, index: BlockIndex, delta: Delta, emit: Emit) -> bool {
        let mut open = |kind, emit: Emit| {
            if self.opened.insert(index) {
                emit(Event::Open { index, kind, fields: Fields::new() });
            }
        };
        match delta {
            Delta { tool_use: Some(ToolUse { input }), .. } => {
                self.opened.insert(index);
                if let Some(raw) = input {
                    let fragment = unknown_frames::fragment(index, raw, emit);
                    emit(fragment);
                }
            }
            Delta { text: Some(piece), .. } => {
                open(BlockStart::Text, emit);
                emit(Event::Text { index, piece });
            }
            Delta { citation: Some(item), .. } => {
                open(BlockStart::Text, emit);
                emit(Event::Push { index, list: "citations", item });
            }
            Delta { reasoning_content: Some(Reasoning { redacted_content: Some(content), .. }), .. } => {
                open(BlockStart::Opaque { label: "redactedContent".into(), answers: None, reasoning: true }, emit);
                emit(Event::Amend { index, fields: fields! { "redactedContent": content } });
            }
            Delta { reasoning_content: Some(Reasoning { text, signature, .. }), .. } => {
                open(BlockStart::Thinking, emit);
                emit(Event::Thinking { index, piece: text.unwrap_or_default() });
                if let Some(signature) = signature {
                    emit(Event::Signature { index, signature });
                }
            }
            Delta { tool_result: Some(items), .. } => {
                items.into_iter().for_each(|item| emit(Event::Push { index, list: "content", item }))
            }
            Delta { image: Some(item), .. } => emit(Event::Push { index, list: "parts", item }),
            _ => return false,
        }
        true
    }

    fn close(&self, index: BlockIndex, emit: Emit) {
        if self.opened.contains(&index) {
            emit(Event::Close { index, incomplete: false });
        }
    }

    fn stop(&mut self, word: Option<String>, emit: Emit) {
        self.stopped = true;
        let Some(word) = word else { return emit(Event::End(Terminator::LastEvent)) };
        let kind = match word.as_str() {
            "guardrail_intervened" | "content_filtered" => StopKind::Refused,
            word => crate::dialect::anthropic::decode::stop_kind(word),
        };
        emit(Event::Stop(Stop { word, kind, explanation: None }));
    }

    fn whole(&mut self, response: &Fields, emit: Emit) -> FrameLabel {
        let message: Option<Fields> = member(response, "output").and_then(|output| member(&output, "message"));
        let blocks: Vec<Fields> = message.and_then(|message| member(&message, "content")).unwrap_or_default();
        for (index, mut block) in (0..).zip(blocks) {
            if let Some(text) = member::<Fields>(&block, "reasoningContent")
                .and_then(|content| member::<Json>(&content, "reasoningText"))
            {
                block = fields! { "reasoningContent": text };
            }
            if block.contains_key("text") || block.contains_key("reasoningContent") {
                self.delta(index, Json::of(&block).read().unwrap_or_default(), emit);
            } else {
                self.start(index, &block, emit);
            }
            self.close(index, emit);
        }
        emit(usage(&member(response, "usage").unwrap_or_default()));
        self.stop(member(response, "stopReason"), emit);
        unknown_frames::not_streamed(emit)
    }
}

fn usage(fields: &Fields) -> Event<'static> {
    let by_life: Vec<Fields> = member(fields, "cacheDetails").unwrap_or_default();
    let for_an_hour = by_life.iter().find(|written| member::<String>(written, "ttl").as_deref() == Some("1h"));
    Event::Usage(Usage {
        input: member(fields, "inputTokens"),
        cache_write: member(fields, "cacheWriteInputTokens").or_else(|| member(fields, "cacheWriteInputTokenCount")),
        cache_write_1h: for_an_hour.and_then(|written| member(written, "inputTokens")),
        cache_read: member(fields, "cacheReadInputTokens").or_else(|| member(fields, "cacheReadInputTokenCount")),
        output: member(fields, "outputTokens"),
    })
}
