//! What goes on the wire for a scenario.

use std::sync::Arc;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::demo::script::{ScriptCall, ScriptEnding, ScriptInput, ScriptReply};
use blockstop_recording::playback::{Playback, RequestKind};
use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::dialect::InputTransport;
use blockstop_wire::event::Event;
use blockstop_wire::read_request::SentRequest;

use super::scenario::Scenario;
use crate::listeners::replay::play;
use crate::net::loopback::Arrivals;
use crate::stand_in::scripted::ScriptedReply;

/// Long enough for a client to read the first half of a character on its own.
const PAUSE_MICROS: u64 = 30_000;

/// A reply with calls, as it was sent.
pub struct SentReply {
    pub scenario: Scenario,
    pub id: String,
    pub tool: String,
    pub calls: Vec<SentCall>,
}

pub struct SentCall {
    pub id: String,
    pub fragments: Vec<String>,
}

impl SentCall {
    /// An empty one means `{}`.
    pub fn input(&self) -> String {
        Some(self.fragments.concat()).filter(|text| !text.is_empty()).unwrap_or("{}".into())
    }
}

/// `calls` has the fragments of each.
pub fn send(
    scenario: Scenario,
    tool: &str,
    mut calls: Vec<Vec<String>>,
    form: AnswerForm,
    request: &SentRequest,
) -> (SentReply, Arrivals) {
    if !form.is_streamed || form.inputs() == InputTransport::Parsed {
        calls = calls.iter().map(|fragments| vec![fragments.concat()]).collect();
    }
    // One body that has its inputs parsed can show no more of a cut one.
    if scenario == Scenario::TokenLimit && !form.is_streamed && form.inputs() != InputTransport::Text {
        calls = vec![vec!["{}".into()]];
    }
    let call = |fragments: &Vec<String>| ScriptCall {
        input: ScriptInput::Fragments(fragments.clone()),
        ..ScriptCall::new(tool, String::new())
    };
    let script = ScriptReply {
        say: "Looking.".into(),
        calls: calls.iter().map(call).collect(),
        ends: if scenario == Scenario::TokenLimit { ScriptEnding::OutOfTokens } else { ScriptEnding::Normally },
        ..ScriptReply::default()
    };
    let mut reply = ScriptedReply::new(&script, form, request);
    break_off(scenario, &mut reply);
    let wide = calls.iter().flatten().flat_map(|fragment| fragment.chars()).find(|char| !char.is_ascii());
    let mut arrivals = vec![(0, reply.head())];
    let mut due = 0;
    for mut chunk in chunks(scenario, &reply) {
        if let Some(at) = wide.filter(|_| scenario == Scenario::SplitCharacter).and_then(|char| inside(char, &chunk)) {
            arrivals.push((due, Arrival::Chunk(chunk.drain(..at).collect())));
            due += PAUSE_MICROS;
        }
        arrivals.push((due, Arrival::Chunk(chunk.into())));
    }
    if matches!(scenario, Scenario::DropInInput | Scenario::DropAfterBlockStop) {
        // A client may throw away what it has not yet read when the connection breaks.
        arrivals.push((PAUSE_MICROS, Arrival::Failed { cause: "the scenario drops it here".into(), connected: true }));
    }
    let playback = Playback { dialect: Some(form.dialect), arrivals, stalls: false, request: RequestKind::WithTools };
    let calls = reply.call_ids.into_iter().zip(calls).map(|(id, fragments)| SentCall { id, fragments }).collect();
    (SentReply { scenario, id: reply.id, tool: tool.into(), calls }, play(Arc::new(playback), 1.0))
}

/// Leaves out the events that a broken stream never gets to.
fn break_off(scenario: Scenario, reply: &mut ScriptedReply) {
    let Some(block_stop) = reply.events.iter().rposition(|event| matches!(event, Event::Close { .. })) else { return };
    match scenario {
        Scenario::DropInInput | Scenario::EndInInput | Scenario::Overload => reply.events.truncate(block_stop),
        Scenario::DropAfterBlockStop => reply.events.truncate(block_stop + 1),
        _ => {}
    }
}

fn chunks(scenario: Scenario, reply: &ScriptedReply) -> Vec<Vec<u8>> {
    let mut writer = reply.form.writer();
    let mut chunks = Vec::new();
    match scenario {
        Scenario::UnknownEvent | Scenario::Pings => {
            for event in &reply.events {
                chunks.extend(writer.write(event));
                if !matches!(event, Event::Start { .. } | Event::Fragment { .. }) {
                    continue;
                }
                chunks.extend(if scenario == Scenario::Pings { reply.form.ping() } else { Some(writer.unknown()) });
            }
        }
        Scenario::Overload => chunks.extend(reply.chunks().into_iter().chain([reply.form.overloaded()])),
        _ => chunks = reply.chunks(),
    }
    chunks
}

/// The place after the first byte of a character.
fn inside(char: char, chunk: &[u8]) -> Option<usize> {
    let bytes = char.to_string().into_bytes();
    chunk.windows(bytes.len()).position(|window| window == bytes).map(|at| at + 1)
}
