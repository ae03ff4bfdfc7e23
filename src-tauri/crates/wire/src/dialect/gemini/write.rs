//! Writes a reply as the Gemini API's chunks, in which a call comes whole.

use super::read::signed;
use crate::dialect::api::{InputTransport, ReplyFormat, WriteEvents};
use crate::dialect::whole_calls::{WholeCall, WholeCalls};
use crate::dialect::whole_reply::WholeReply;
use crate::event::{Event, Stop, StopKind, Usage};
use crate::fields;
use crate::json::{Fields, Json};

#[derive(Default)]
struct Writer {
    id: Option<String>,
    model: Option<String>,
    usage: Usage,
    calls: WholeCalls,
    /// The thinking's signature, which Gemini puts on the next part.
    signature: Option<String>,
    /// A call that is no JSON. Gemini leaves it out, and says so at the end.
    malformed: Option<String>,
}

pub const FORMAT: ReplyFormat = ReplyFormat {
    writer: || Box::new(Writer::default()),
    whole,
    is_streamed: |path, _| path.ends_with(":streamGenerateContent"),
    counts_tokens: |_| true,
    ping: None,
    inputs: InputTransport::Parsed,
};

impl WriteEvents for Writer {
    fn write(&mut self, event: &Event) -> Vec<String> {
        let mut part = match event {
            _ if let Some(call) = self.calls.take(event) => {
                let Some(input) = call.input() else {
                    self.malformed = Some(format!("Malformed function call: {}({}", call.name, call.text));
                    return Vec::new();
                };
                call_part(&call, input)
            }
            Event::Text { piece, .. } => fields! { "text": piece.text() },
            Event::Thinking { piece, .. } => fields! { "text": piece.text(), "thought": true },
            Event::Stop(stop) => return vec![self.chunk(&[fields! { "text": "" }], self.finish(stop)).text().into()],
            _ => {
                self.note(event);
                return Vec::new();
            }
        };
        part.extend(self.signature.take().as_deref().map_or_default(signed));
        vec![self.chunk(&[part], Fields::new()).text().into()]
    }

    fn unknown(&mut self) -> String {
        self.chunk(&[fields! { "text": "" }], fields! { "futureMember": true }).text().into()
    }
}

fn whole(events: &[Event]) -> Json {
    let WholeReply { id, model, text, calls, mut signature, stop, usage } = WholeReply::of(events);
    let mut parts = vec![fields! { "text": text }];
    for call in &calls {
        let mut part = call_part(call, call.input().unwrap_or_else(Json::empty_object));
        part.extend(signature.take().as_deref().map_or_default(signed));
        parts.push(part);
    }
    let writer = Writer { id, model, usage, ..Writer::default() };
    writer.chunk(&parts, writer.finish(&stop))
}

fn call_part(call: &WholeCall, input: Json) -> Fields {
    let mut members = fields! { "name": call.name, "args": input };
    members.extend(call.id_member());
    fields! { "functionCall": members }
}

impl Writer {
    fn note(&mut self, event: &Event) {
        match event {
            Event::Usage(usage) => self.usage.update(*usage),
            Event::Start { id, model } => (self.id, self.model) = (id.clone(), model.clone()),
            Event::Signature { signature, .. } => self.signature = Some(signature.clone()),
            _ => {}
        }
    }

    fn finish(&self, stop: &Stop) -> Fields {
        let reason = match stop.kind {
            StopKind::TokenLimit | StopKind::ContextLimit => "MAX_TOKENS",
            StopKind::Refused => "SAFETY",
            StopKind::Other => "OTHER",
            _ if let Some(message) = &self.malformed => {
                return fields! { "finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message };
            }
            StopKind::Answered | StopKind::Calls | StopKind::Paused => "STOP",
        };
        fields! { "finishReason": reason }
    }

    fn chunk(&self, parts: &[Fields], finish: Fields) -> Json {
        let mut candidate = fields! { "content": fields! { "role": "model", "parts": parts }, "index": 0 };
        candidate.extend(finish);
        let (input, output) = (self.usage.total_input().unwrap_or(0), self.usage.output.unwrap_or(0));
        let mut usage = fields! {
            "promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input.saturating_add(output),
        };
        if let Some(cached) = self.usage.cache_read {
            usage.extend(fields! { "cachedContentTokenCount": cached });
        }
        let chunk = fields! {
            "candidates": [candidate], "usageMetadata": usage, "modelVersion": self.model, "responseId": self.id,
        };
        Json::of(&chunk)
    }
}
