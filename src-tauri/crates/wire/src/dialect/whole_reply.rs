//! For writing a reply as one body: gathers its events.

use super::whole_calls::{WholeCall, WholeCalls};
use crate::event::{Event, Stop, StopKind, Usage};

pub struct WholeReply {
    pub id: Option<String>,
    pub model: Option<String>,
    pub text: String,
    pub calls: Vec<WholeCall>,
    pub signature: Option<String>,
    pub stop: Stop,
    pub usage: Usage,
}

impl WholeReply {
    pub fn of(events: &[Event]) -> Self {
        let mut open = WholeCalls::default();
        let mut reply = Self {
            id: None,
            model: None,
            text: String::new(),
            calls: events.iter().filter_map(|event| open.take(event)).collect(),
            signature: None,
            stop: Stop { word: String::new(), kind: StopKind::Answered, explanation: None },
            usage: Usage::default(),
        };
        for event in events {
            match event {
                Event::Start { id, model } => (reply.id, reply.model) = (id.clone(), model.clone()),
                Event::Text { piece, .. } => reply.text += &piece.text(),
                Event::Signature { signature, .. } => reply.signature = Some(signature.clone()),
                Event::Stop(stop) => reply.stop = stop.clone(),
                Event::Usage(usage) => reply.usage.update(*usage),
                _ => {}
            }
        }
        reply
    }
}
