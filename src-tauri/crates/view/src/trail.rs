//! One call's way from its first fragment to the result that went back.

use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::units::{duration, size};
use blockstop_wire::call_id::is_made_up;
use blockstop_wire::followup::{ReturnedCalls, StreamedCall};
use blockstop_wire::unfinished::Unfinished;
use blockstop_wire::words::{count, excerpt};
use serde::Serialize;
use ts_rs::TS;

use crate::call_card::call_status;
use crate::moment::ExchangeAt;
use crate::status::{Tone, result_caption};

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct TrailStep {
    pub tone: Tone,
    pub title: String,
    pub detail: String,
    pub leads_to: Option<JumpTarget>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JumpTarget {
    Event(u32),
    /// Where this text first stands in that exchange's request.
    Request(ExchangeId, String),
}

/// The exchange whose request carried a reply's results back.
pub struct Follower {
    pub id: ExchangeId,
    /// What a sentence calls it.
    pub name: String,
    pub request_body: String,
}

/// `None` if that block is no call.
pub fn trail(shared: &SharedExchange, block: usize, follower: Option<Follower>) -> Option<Vec<TrailStep>> {
    let exchange = shared.lock();
    let (mut steps, seen, call_id) = on_the_wire(ExchangeAt::now(shared.id, &exchange), block)?;
    let later = exchange.reply().client_calls().rev().position(|(other, _)| other == block);
    let path = exchange.recording.sent.path();
    drop(exchange);
    let Some(Follower { id: follower, name, request_body }) = follower else { return Some(steps) };
    let request = ReturnedCalls::read(&path, &request_body);
    let is_ours = shared.number.is_some();
    // Our own requests may give a call another id, but hold the reply's calls last and in order.
    let returned = if is_ours {
        later.and_then(|later| request.calls.iter().nth_back(later))
    } else {
        request.of_block(shared.lock().reply(), block)
    };
    let leads_to = || Some(JumpTarget::Request(follower, returned.map_or_default(|returned| returned.id.clone())));
    // A call with no id that is not found may only have been masked.
    let is_judged = !is_ours && (returned.is_some() || !is_made_up(&call_id));
    if let Some(fault) = seen.filter(|_| is_judged).and_then(|seen| seen.fault(returned, "this reply")) {
        steps.push(TrailStep {
            tone: Tone::Bad,
            title: fault.code.name().into(),
            detail: fault.message,
            leads_to: leads_to(),
        });
    }
    if let Some(result) = returned.and_then(|returned| returned.result.as_ref()) {
        let (tone, what) = match Unfinished::of(&result.text, result.is_error) {
            Some(why) => (Tone::Quiet, result_caption(why)),
            None if result.is_error == Some(true) => (Tone::Bad, "Error".into()),
            None => (Tone::Good, "Result".into()),
        };
        let detail = format!("{} · {}", size(result.text.len()), excerpt(&result.text, 240));
        steps.push(TrailStep { tone, title: format!("{what} sent in {name}"), detail, leads_to: leads_to() });
    }
    Some(steps)
}

/// The steps within the call's own exchange, what a client should send back of it, and its id.
fn on_the_wire(moment: ExchangeAt, position: usize) -> Option<(Vec<TrailStep>, Option<StreamedCall>, String)> {
    let block = moment.reply.blocks.get(position)?;
    let call = moment.call(position)?;
    let step = |title: &str, event: u32, more: String| {
        let time = moment.exchange.recording.is_timed().then(|| duration(moment.exchange.along(event)));
        let parts = [Some(format!("event {event}")), time, Some(more).filter(|more| !more.is_empty())];
        let detail = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        TrailStep { tone: Tone::Good, title: title.into(), detail, leads_to: Some(JumpTarget::Event(event)) }
    };
    let mut steps = vec![step("Block start", block.opened.place.event, excerpt(&call.id, 60))];
    steps.extend(call.fragments.first().map(|first| step("First fragment", first.place.event, String::new())));
    let total = format!("{}, {}", count(call.fragments.len(), "fragment"), size(call.raw.as_str().len()));
    steps.extend(call.fragments.iter().skip(1).next_back().map(|last| step("Last fragment", last.place.event, total)));
    steps.extend(block.closed.map(|closed| step("Block stop", closed.place.event, String::new())));
    if call.verdict.is_some() {
        let status = call_status(moment, position, call);
        let detail = call.fault().map_or(status.text, |fault| format!("The input {fault}."));
        steps.push(TrailStep { tone: status.tone, title: "Outcome".into(), detail, leads_to: None });
    }
    Some((steps, (!call.server).then(|| StreamedCall::of(call, block.void)), call.id.clone()))
}
