//! Writes a reply as the lines of `/api/chat`, in which a call comes whole.

use crate::dialect::api::WriteEvents;
use crate::dialect::whole_calls::WholeCalls;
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

pub fn writer() -> Box<dyn WriteEvents> {
    Box::new(Writer::default())
}

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let line = match event {
            _ if let Some(call) = self.calls.take(event) => {
                let Some(input) = call.input() else {
                    self.malformed = Some(call.text);
                    return Vec::new();
                };
                let mut members = call.id_member();
                members.extend(fields! { "function": fields! { "name": call.name, "arguments": input } });
                self.line(fields! { "tool_calls": [members] })
            }
            Event::Text { piece, .. } => self.line(fields! { "content": piece.text() }),
            Event::Thinking { piece, .. } => self.line(fields! { "thinking": piece.text() }),
            Event::Stop(stop) => self.last_line(stop),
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
}

impl Writer {
    fn line(&self, said: Fields) -> Fields {
        let mut message = fields! { "role": "assistant", "content": "" };
        message.extend(said);
        fields! { "model": self.model, "created_at": "1970-01-01T00:00:00Z", "message": message, "done": false }
    }

    fn last_line(&self, stop: &Stop) -> Fields {
        let reason = match stop.kind {
            StopKind::TokenLimit | StopKind::ContextLimit => "length",
            StopKind::Refused => "content_filter",
            StopKind::Other => &stop.word,
            _ if let Some(raw) = &self.malformed => {
                return fields! { "error": format!("error parsing tool call: raw='{raw}'") };
            }
            StopKind::Answered | StopKind::Calls | StopKind::Paused => "stop",
        };
        let mut line = self.line(Fields::new());
        line.extend(fields! {
            "done": true, "done_reason": reason,
            "prompt_eval_count": self.usage.total_input().unwrap_or(0), "eval_count": self.usage.output.unwrap_or(0),
        });
        line
    }
}
