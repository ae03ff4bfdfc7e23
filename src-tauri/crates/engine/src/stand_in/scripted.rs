//! A scripted reply, in the form that a request asks for.

use blockstop_recording::arrival::Arrival;
use blockstop_recording::demo::script::ScriptReply;
use blockstop_recording::demo::speak::events_of;
use blockstop_wire::Dialect;
use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::event::{BlockStart, Event};
use blockstop_wire::read_request::SentRequest;
use futures_util::{StreamExt, stream};

use crate::net::loopback::{self, Arrivals};

/// What a request holds if it wants its reply's text to be JSON.
const JSON_FORMATS: [&str; 3] = ["\"application/json\"", "\"json_schema\"", "\"json_object\""];

pub struct ScriptedReply {
    pub form: AnswerForm,
    pub id: String,
    pub call_ids: Vec<String>,
    pub events: Vec<Event<'static>>,
}

impl ScriptedReply {
    pub fn new(script: &ScriptReply, form: AnswerForm, request: &SentRequest) -> Self {
        let mut reply = Self { form, id: new_id("msg"), call_ids: Vec::new(), events: Vec::new() };
        for (_, mut event) in events_of(script, request.body.len() / 4) {
            match &mut event {
                Event::Usage(_) if !form.counts_tokens => continue,
                Event::Start { id, model } => {
                    *id = Some(reply.id.clone());
                    *model = request.settings.model.clone().or(model.take());
                }
                Event::Open { index, kind: BlockStart::Call { id, .. }, .. } => {
                    // Gemini signs a reply's first call, and wants that back.
                    if form.dialect == Dialect::Gemini && reply.call_ids.is_empty() {
                        reply.events.push(Event::Signature { index: *index, signature: "c2lnbmVk".into() });
                    }
                    *id = new_id("call");
                    reply.call_ids.push(id.clone());
                }
                _ => {}
            }
            reply.events.push(event);
        }
        reply
    }

    /// One that calls nothing, and so ends an agent's turn.
    pub fn closing(form: AnswerForm, request: &SentRequest) -> Self {
        let wants_json = JSON_FORMATS.iter().any(|format| request.body.contains(format));
        let say = if wants_json { "{}" } else { "Done." }.into();
        Self::new(&ScriptReply { say, ..ScriptReply::default() }, form, request)
    }

    pub fn head(&self) -> Arrival {
        loopback::head(200, self.form.content_type())
    }

    /// A chunk for each event, or one for all of a reply that is not streamed.
    pub fn chunks(&self) -> Vec<Vec<u8>> {
        if !self.form.is_streamed {
            return vec![self.form.whole(&self.events)];
        }
        let mut writer = self.form.writer();
        self.events.iter().flat_map(|event| writer.write(event)).collect()
    }

    pub fn send(&self) -> Arrivals {
        let chunks = self.chunks().into_iter().map(|chunk| Arrival::Chunk(chunk.into()));
        stream::iter([self.head()].into_iter().chain(chunks)).boxed()
    }
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", std::iter::repeat_with(fastrand::alphanumeric).take(16).collect::<String>())
}
