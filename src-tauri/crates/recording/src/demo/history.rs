//! What a model would be sent in the course of a demo, which holds no request of its own.

use blockstop_wire::history::{Message, Origin};
use blockstop_wire::request::{EncodedRequest, RequestSpec, ToolChoice};
use blockstop_wire::{Dialect, fields};

use super::steps::StepPlayer;
use crate::demo_model::DEMO_MODEL;

/// What an exchange has added to history, as far as it has been played. `keeps_text` is for one that failed.
pub fn messages_of(player: &StepPlayer, dialect: Dialect, keeps_text: bool) -> Vec<Message> {
    let prompt = player.recorded.prompt.clone().map(|text| Message::User { text, attachments: Vec::new() });
    let (mut messages, exchange) = (Vec::from_iter(prompt), player.exchange.lock());
    if player.step().ended && player.notice.is_none() {
        messages.push(Message::whole(exchange.reply(), Origin::unbound(dialect)));
        let results = exchange.runs.iter().filter_map(|(block, run)| Some((*block, run.result()?.clone())));
        messages.extend(results.map(|(block, result)| Message::Result { block, result }));
    } else if player.step().ended && keeps_text {
        messages.extend(Message::text_only(exchange.reply(), dialect));
    }
    messages
}

pub fn request_with(dialect: Dialect, system: Option<&str>, history: &[Message]) -> EncodedRequest {
    dialect.encode(&RequestSpec {
        host: "",
        model: DEMO_MODEL,
        max_tokens: None,
        max_output: None,
        system,
        effort: None,
        temperature: None,
        tools: &[],
        choice: &ToolChoice::Auto,
        parallel: true,
        history,
        contents: &Default::default(),
        extra_body: &fields! {},
        adaptations: &[],
    })
}
