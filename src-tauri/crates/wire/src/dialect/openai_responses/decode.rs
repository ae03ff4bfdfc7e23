//! Reads Responses events, and a whole response from a server that did not stream.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::call_kind::{self, CallKind};
use super::final_output::{self, ItemOutline};
use super::item::Item;
use super::object_input::spelling;
use crate::dialect::api::{Decode, Emit};
use crate::dialect::index_gap::{IndexCounter, Numbering};
use crate::dialect::{error, openai, unknown_frames};
use crate::event::{BlockIndex, Event, FrameLabel, StopKind, Terminator};
use crate::finding::Code;
use crate::frame::Frame;
use crate::json::{Fields, Json, member, members, piece};

/// Without their `response.` prefix.
const EVENTS: [&str; 23] = [
    "function_call_arguments.delta",
    "output_text.delta",
    "reasoning_summary_text.delta",
    "reasoning_text.delta",
    "refusal.delta",
    "function_call_arguments.done",
    "custom_tool_call_input.delta",
    "custom_tool_call_input.done",
    "apply_patch_call_operation_diff.delta",
    "apply_patch_call_operation_diff.done",
    "shell_call_command.added",
    "shell_call_command.delta",
    "shell_call_command.done",
    "reasoning_summary_part.added",
    "output_item.added",
    "output_item.done",
    "created",
    "queued",
    "in_progress",
    "completed",
    "incomplete",
    "failed",
    "cancelled",
];

/// Events that only announce or repeat what others carry, by the start of their names.
const REDUNDANT: [&str; 7] = ["content_part.", "output_text.", "reasoning", "refusal.", "mcp_", "audio.", "compaction"];

const USAGE_KEYS: openai::UsageKeys =
    openai::UsageKeys { input: "input_tokens", input_details: "input_tokens_details", output: "output_tokens" };

const NUMBERING: Numbering = Numbering {
    what: "Output indices",
    sdks: "The stream helper of OpenAI's Python SDK 2.x indexes a list by position and raises IndexError; \
           the latest SDKs cope.",
};

#[derive(Default)]
struct Responses {
    id: Option<String>,
    items: BTreeMap<BlockIndex, Item>,
    /// For servers that give no `output_index`. Others change an item's id at every event.
    by_id: HashMap<String, BlockIndex>,
    refusal: String,
    indices: IndexCounter,
    /// Every event from the first has been read, so the last one can be held against them.
    is_complete: bool,
    /// The shell that the request offered runs at the provider.
    hosts_shell: bool,
}

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Cow<'a, str>,
    output_index: Option<BlockIndex>,
    item_id: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    arguments: Option<&'a RawValue>,
    input: Option<&'a RawValue>,
    command: Option<&'a RawValue>,
    command_index: Option<u64>,
    item: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
}

pub fn recognise(frame: &Frame, fields: &Fields) -> Option<Box<dyn Decode>> {
    let known = frame.kind().is_some_and(|kind| kind.starts_with("response.") || kind == "error");
    (known || is_whole(fields)).then(|| Box::new(Responses::default()) as _)
}

fn is_whole(fields: &Fields) -> bool {
    member(fields, "object") == Some("response")
}

impl Decode for Responses {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel {
        let payload = match serde_json::from_str::<Payload>(frame.data) {
            Ok(payload) => payload,
            Err(why) => {
                self.indices.stop();
                self.is_complete = false;
                return unknown_frames::unparsed(frame, &why, |kind| kind.starts_with("response."), emit);
            }
        };
        let kind = if payload.kind.is_empty() { frame.kind().unwrap_or_default().into() } else { payload.kind.clone() };
        let name = kind.strip_prefix("response.").unwrap_or_default();
        let Some(label) = EVENTS.into_iter().find(|known| *known == name) else {
            return match frame.fields() {
                _ if REDUNDANT.iter().any(|start| name.starts_with(start)) || name.contains("_call") => {
                    emit(Event::Progress);
                    FrameLabel::event("progress")
                }
                whole if is_whole(&whole) => {
                    self.start(&whole, emit);
                    self.end(&whole, "completed", emit);
                    unknown_frames::not_streamed(emit)
                }
                _ => unknown_frames::unknown(&kind, frame, emit),
            };
        };
        match label {
            "created" => self.start(&members(payload.response), emit),
            "queued" | "in_progress" if self.id.is_none() => self.start(&members(payload.response), emit),
            "queued" | "in_progress" => emit(Event::Ping),
            "completed" | "incomplete" | "failed" | "cancelled" => {
                self.end(&members(payload.response), label, emit);
                emit(Event::End(Terminator::LastEvent));
            }
            "output_item.added" => {
                let index = payload.output_index.unwrap_or(self.next_index());
                self.indices.open(index, &NUMBERING, emit);
                self.open(index, members(payload.item), emit);
            }
            "output_item.done" => {
                let item = members(payload.item);
                let known = ["id", "call_id"].iter().find_map(|key| self.by_id.get(item.get(*key)?.text()).copied());
                let index = payload.output_index.or(known).unwrap_or(self.next_index());
                self.indices.open(index, &NUMBERING, emit);
                self.close(index, item, emit);
            }
            _ => self.content(label, &payload, emit),
        }
        FrameLabel::event(label)
    }

    fn starts_at(&self, frame: &Frame) -> bool {
        frame.kind().as_deref() == Some("response.created") || is_whole(&frame.fields())
    }
}

impl Responses {
    fn next_index(&self) -> BlockIndex {
        self.items.last_key_value().map_or(0, |(last, _)| last.saturating_add(1))
    }

    fn start(&mut self, response: &Fields, emit: Emit) {
        let id = Some(member(response, "id").unwrap_or_default());
        if id != self.id {
            // A stream that is taken up again starts with the items so far.
            let is_complete = member::<Vec<&RawValue>>(response, "output").is_none_or(|output| output.is_empty());
            let indices = if is_complete { IndexCounter::at(0) } else { IndexCounter::default() };
            let tools = member::<Vec<Fields>>(response, "tools").unwrap_or_default();
            let mut shells = tools.iter().filter(|tool| member(tool, "type") == Some("shell"));
            let hosts_shell = shells.any(|shell| call_kind::is_hosted(member(shell, "environment")));
            *self = Self { id: id.clone(), indices, is_complete, hosts_shell, ..Self::default() };
        }
        emit(Event::Start { id, model: member(response, "model") });
    }

    fn content(&mut self, label: &str, payload: &Payload, emit: Emit) {
        let index = payload.output_index.or_else(|| self.by_id.get(payload.item_id?.get()).copied());
        let index = index.or(self.items.last_key_value().map(|(last, _)| *last)).unwrap_or(0);
        let item = self.items.entry(index).or_default();
        let command_index = payload.command_index.unwrap_or(0);
        let event = match (label, payload.delta.and_then(piece)) {
            ("function_call_arguments.delta", _) if let Some(raw) = payload.delta => {
                item.call.get_or_insert(CallKind::Function);
                unknown_frames::fragment(index, raw, emit)
            }
            ("function_call_arguments.done" | "custom_tool_call_input.done", _) => {
                return item.final_input(index, payload.arguments.or(payload.input).map(Json::from), emit);
            }
            ("apply_patch_call_operation_diff.done", _) => Event::Progress,
            ("shell_call_command.added" | "shell_call_command.done", _) => {
                let command = spelling(payload.command).unwrap_or_default();
                item.write_object(index, CallKind::Shell, |input| input.whole_command(command_index, command), emit)
            }
            ("reasoning_summary_part.added", _) if item.has_deltas => {
                Event::Thinking { index, piece: "\n\n".to_owned().into() }
            }
            ("reasoning_summary_part.added", _) => return,
            (_, None) => Event::Lost(format!("{label} has no text")),
            ("refusal.delta", Some(piece)) => return self.refusal += &String::from_utf8_lossy(&piece.0),
            ("output_text.delta", Some(piece)) => Event::Text { index, piece },
            ("custom_tool_call_input.delta", Some(piece)) => {
                item.imply_call(index, CallKind::Custom, emit);
                Event::Fragment { index, piece }
            }
            ("apply_patch_call_operation_diff.delta", _) => {
                let piece = spelling(payload.delta).unwrap_or_default();
                item.write_object(index, CallKind::ApplyPatch, |input| input.diff(piece), emit)
            }
            ("shell_call_command.delta", _) => {
                let piece = spelling(payload.delta).unwrap_or_default();
                item.write_object(index, CallKind::Shell, |input| input.command(command_index, piece), emit)
            }
            (_, Some(piece)) => Event::Thinking { index, piece },
        };
        item.has_deltas = true;
        emit(event);
    }

    fn open(&mut self, index: BlockIndex, item: Fields, emit: Emit) {
        let answered = item.get("call_id").and_then(|id| self.by_id.get(id.text())).copied();
        let answered = answered.filter(|_| member(&item, "type") == Some("shell_call_output"));
        if let Some(index) = answered
            && let Some(call) = self.items.get_mut(&index)
        {
            call.host(index, emit);
        }
        self.by_id.extend(["id", "call_id"].iter().filter_map(|key| Some((item.get(*key)?.text().to_owned(), index))));
        self.items.insert(index, Item::open(index, item, self.hosts_shell, emit));
    }

    fn close(&mut self, index: BlockIndex, item: Fields, emit: Emit) {
        if !self.items.contains_key(&index) {
            self.open(index, item.clone(), emit);
        }
        let state = self.items.entry(index).or_default();
        if self.is_complete {
            state.outline.close(&item);
        }
        state.close(index, item, &mut self.refusal, emit);
    }

    /// Takes from the last event what the stream left out.
    fn fill_in(&mut self, output: Vec<Fields>, is_completed: bool, emit: Emit) {
        if self.items.is_empty() {
            return (0..).zip(output).for_each(|(index, item)| self.close(index, item, emit));
        }
        // Counted, not matched by id, since a call whose id was changed on the way must not run twice.
        let mut streamed =
            Vec::from_iter(self.items.iter().filter(|(_, item)| item.call.is_some()).map(|(at, _)| *at)).into_iter();
        for last in output.into_iter().filter(|item| CallKind::of(item).is_some()) {
            match streamed.next() {
                None => {
                    emit(Event::Deviation(Code::OutOfOrder, "A call appears only in the final response.".into()));
                    self.close(self.next_index(), last, emit);
                }
                Some(index) if is_completed && self.items[&index].waits_for(&last) => self.close(index, last, emit),
                Some(_) => {}
            }
        }
        // The final arguments are as good as a block stop, once the response has completed.
        let unclosed = self.items.iter().filter(|(_, item)| !item.done && item.has_final_input && is_completed);
        unclosed.for_each(|(index, _)| emit(Event::Close { index: *index, incomplete: false }));
    }

    fn compare(&mut self, output: &[Fields], event: &str, emit: Emit) {
        let streamed: Vec<ItemOutline> =
            self.items.values_mut().map(|item| std::mem::take(&mut item.outline)).collect();
        if let Some(difference) = final_output::difference(&streamed, output) {
            emit(Event::Deviation(Code::FinalOutputDiffers, format!("response.{event} {difference}")));
        }
    }

    fn end(&mut self, response: &Fields, event: &str, emit: Emit) {
        let status: String = member(response, "status").unwrap_or(event.into());
        let output: Option<Vec<Fields>> = member(response, "output");
        // SDKs make up for an output that is missing, and promise nothing of a response that did not complete.
        if std::mem::take(&mut self.is_complete)
            && let Some(output) = output.as_ref().filter(|_| status == "completed" && !self.items.is_empty())
        {
            self.compare(output, event, emit);
        }
        self.fill_in(output.unwrap_or_default(), status == "completed", emit);
        emit(openai::usage(&member(response, "usage").unwrap_or_default(), &USAGE_KEYS));
        let reason = member::<Fields>(response, "incomplete_details").and_then(|details| member(&details, "reason"));
        let word: String = reason.filter(|reason: &String| !reason.is_empty()).unwrap_or(status);
        let kind = match word.as_str() {
            // The client of a WebSocket may steer a response, which then gives way to the next.
            "completed" | "steered" if self.items.values().any(|item| item.call.is_some() && !item.is_hosted) => {
                StopKind::Calls
            }
            "completed" | "steered" => StopKind::Answered,
            "max_output_tokens" | "max_tokens" => StopKind::TokenLimit,
            "content_filter" => StopKind::Refused,
            _ => StopKind::Other,
        };
        let failure =
            member::<Json>(response, "error").or_else(|| (word == "failed").then(|| Json::of("the response failed")));
        emit(openai::stop(word, kind, &self.refusal));
        if let Some(failure) = failure {
            emit(error::event(failure.text(), None));
        }
    }
}
