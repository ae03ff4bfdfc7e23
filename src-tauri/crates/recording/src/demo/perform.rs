//! Turns a script into the exchanges that a real run would have left.

use blockstop_wire::Dialect;
use blockstop_wire::history::ToolResult;

use super::exchange::DemoExchange;
use super::history::{messages_of, request_with};
use super::script::{Script, ScriptCall, ScriptEnding, ScriptReply};
use super::script_error::ScriptError;
use super::speak::speak;
use super::steps::StepPlayer;
use crate::call_run::CallRun;
use crate::recording::{CloseReason, Recording, RequestHead, ResponseHead};
use crate::thread::tracker::ExchangeTracker;

/// Each request repeats all before it, so a script's requests are written and compared only up to this size in all.
const REQUEST_BYTES: usize = 8 << 20;

pub fn perform_script(script: &Script) -> Result<Vec<DemoExchange>, ScriptError> {
    let mut exchanges: Vec<_> = script.replies.iter().map(|reply| perform_reply(reply, script.api)).collect();
    if script.replies.iter().any(|reply| reply.tokens.is_some()) {
        find_cache_misses(script, &mut exchanges);
    }
    for ((number, reply), recorded) in (1..).zip(&script.replies).zip(&exchanges) {
        let player = StepPlayer::new(recorded.clone(), number);
        let beats: Vec<_> = player.beats().map(|beat| beat.name.as_str()).collect();
        let unknown = reply.captions.keys().chain(&reply.hide).filter(|name| !beats.contains(&name.get_ref().as_str()));
        if let Some(name) = unknown.min_by_key(|name| name.span().start) {
            return Err(ScriptError::no_beat(name, number, reply, &beats));
        }
    }
    if exchanges.is_empty() { Err(ScriptError::no_reply()) } else { Ok(exchanges) }
}

/// Writes the requests that the script implies, and has them judged as a tap's are. Only the findings are kept.
fn find_cache_misses(script: &Script, exchanges: &mut [DemoExchange]) {
    let (mut tracker, mut history, mut system, mut bytes) = (ExchangeTracker::default(), Vec::new(), None, 0);
    for ((number, reply), recorded) in (1..).zip(&script.replies).zip(exchanges) {
        system = reply.system.as_deref().or(system);
        let asked = history.len() + usize::from(reply.prompt.is_some());
        let mut player = StepPlayer::new(recorded.clone(), number);
        player.seek(player.steps.len() - 1);
        history.extend(messages_of(&player, script.api, false));
        let request = request_with(script.api, system, &history[..asked]);
        bytes += request.body.len();
        if bytes > REQUEST_BYTES {
            return;
        }
        let sent =
            Recording::new(RequestHead { url: format!("http://demo{}", request.path), ..RequestHead::default() });
        let tracked = tracker.read(&sent, &request.body, |input| input, std::iter::empty());
        let (name, mut exchange) = (format!("request {number}"), recorded.decoded());
        tracker.begin(number, &name, tracked.pending);
        tracker.end(number, &name, &mut exchange);
        recorded.recording.remarks = exchange.recording.remarks;
    }
}

pub fn perform_reply(reply: &ScriptReply, dialect: Dialect) -> DemoExchange {
    let head = Some(ResponseHead::new(200, std::iter::empty(), 0));
    let close = match reply.ends {
        ScriptEnding::Dropped => CloseReason::Broken { cause: "end of file".into() },
        ScriptEnding::Normally | ScriptEnding::OutOfTokens => CloseReason::Ended,
    };
    let mut recording = Recording::bare(head, close);
    let mut micros = 0;
    for (pause, event) in speak(reply, dialect, 0) {
        micros += pause.as_micros() as u64;
        recording.push(&event, micros);
    }
    let run = |(block, call): (usize, &ScriptCall)| {
        let result = call.error.clone().map(ToolResult::error).or(call.result.clone().map(ToolResult::ok))?;
        Some((block, CallRun { approved: call.approval, early: !call.approval, ..CallRun::answered(result) }))
    };
    let first_call = [&reply.think, &reply.say].iter().filter(|text| !text.is_empty()).count();
    let runs = (first_call..).zip(&reply.calls).filter_map(run).collect();
    DemoExchange {
        captions: reply.captions.iter().map(|(name, text)| (name.get_ref().clone(), text.clone())).collect(),
        hidden: reply.hide.iter().map(|name| name.get_ref().clone()).collect(),
        ..DemoExchange::new(reply.prompt.clone(), recording, runs)
    }
}
