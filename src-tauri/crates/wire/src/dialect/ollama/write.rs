//! Writes a reply as the lines of `/api/chat`, in which a call comes whole.

use crate::dialect::api::{InputTransport, ReplyFormat, WriteEvents};
use crate::dialect::whole_calls::{WholeCall, WholeCalls};
use crate::dialect::whole_reply::WholeReply;
use crate::event::{Event, Stop, StopKind, Usage};
use crate::fields;
use crate::json::{Fields, Json};

#[derive(Default)]
struct Writer {
    model: Option<String>,
    usage: Usage,
    calls: WholeCalls,
    /// The input of a call that is no JSON. Ollama ends with an error for it.
    malformed: Option<String>,
}

pub const FORMAT: ReplyFormat = ReplyFormat {
    writer: || Box::new(Writer::default()),
    whole,
    is_streamed: |_, body| body.read("stream") != Some(false),
    counts_tokens: |_| true,
    ping: None,
    inputs: InputTransport::Parsed,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let line = match event {
            _ if let Some(call) = self.calls.take(event) => {
                let Some(input) = call.input() else {
                    self.malformed = Some(call.text);
                    return Vec::new();
                };
                self.line(fields! { "tool_calls": [call_members(&call, input)] })
            }
            Event::Text { piece, .. } => self.line(fields! { "content": piece.text() }),
            Event::Thinking { piece, .. } => self.line(fields! { "thinking": piece.text() }),
            Event::Stop(stop) => self.last_line(stop, Fields::new()),
            Event::Usage(usage) => {
                self.usage.update(*usage);
                return Vec::new();
            }
            Event::Start { model, .. } => {
                self.model.clone_from(model);
                return Vec::new();
            }
            _ => return Vec::new(),
        };
        vec![Json::of(&line).text().to_owned()]
    }

    fn unknown(&mut self) -> String {
        Json::of(&self.line(fields! { "future_member": true })).text().into()
    }
}

fn whole(events: &[Event]) -> Json {
    let WholeReply { model, text, calls, stop, usage, .. } = WholeReply::of(events);
    let mut said = fields! { "content": text };
    if !calls.is_empty() {
        let members = |call: &WholeCall| call_members(call, call.input().unwrap_or_else(Json::empty_object));
        said.extend(fields! { "tool_calls": calls.iter().map(members).collect::<Vec<_>>() });
    }
    Json::of(&Writer { model, usage, ..Writer::default() }.last_line(&stop, said))
}

fn call_members(call: &WholeCall, input: Json) -> Fields {
    let mut members = call.id_member();
    members.extend(fields! { "function": fields! { "name": call.name, "arguments": input } });
    members
}

impl Writer {
    fn line(&self, said: Fields) -> Fields {
        let mut message = fields! { "role": "assistant", "content": "" };
        message.extend(said);
        fields! { "model": self.model, "created_at": "1970-01-01T00:00:00Z", "message": message, "done": false }
    }

    fn last_line(&self, stop: &Stop, said: Fields) -> Fields {
        let reason = match stop.kind {
            StopKind::TokenLimit | StopKind::ContextLimit => "length",
            StopKind::Refused => "content_filter",
            StopKind::Other => &stop.word,
            _ if let Some(raw) = &self.malformed => {
                return fields! { "error": format!("error parsing tool call: raw='{raw}'") };
            }
            StopKind::Answered | StopKind::Calls | StopKind::Paused => "stop",
        };
        let mut line = self.line(said);
        line.extend(fields! {
            "done": true, "done_reason": reason,
            "prompt_eval_count": self.usage.total_input().unwrap_or(0), "eval_count": self.usage.output.unwrap_or(0),
        });
        line
    }
}
