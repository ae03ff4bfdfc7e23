//! Answers a program with each of a file's recordings once.

use std::sync::Arc;

use blockstop_recording::playback::{Playback, RequestKind};
use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::read_request::read_request;
use parking_lot::Mutex;

use super::scripted::ScriptedReply;
use crate::listeners::replay::play;
use crate::net::faults::FaultInjector;
use crate::net::loopback::{self, Arrivals};

pub struct RecordedAnswers {
    speed: f64,
    injector: FaultInjector,
    state: Mutex<State>,
}

struct State {
    left: Vec<Playback>,
    usage: RecordingUsage,
}

/// Of requests to a model, and of the recordings of such.
#[derive(Clone, Copy, Default)]
pub struct RecordingUsage {
    pub served: usize,
    pub unused: usize,
    /// The requests that came when no recording was left.
    pub beyond: usize,
}

impl RecordedAnswers {
    pub fn new(playbacks: Vec<Playback>, speed: f64, injector: FaultInjector) -> Self {
        let unused = playbacks.iter().filter(|playback| playback.request.wants_reply()).count();
        let usage = RecordingUsage { unused, ..RecordingUsage::default() };
        Self { speed, injector, state: Mutex::new(State { left: playbacks, usage }) }
    }

    /// An agent's side requests race with its main ones, so a recording of the same kind of request goes first.
    /// Once all are used, a plain reply lets the agent end its turn.
    pub fn answer(&self, path: &str, body: &str) -> Option<Arrivals> {
        let kind = RequestKind::of(path, body);
        let State { left, usage } = &mut *self.state.lock();
        let of_same_kind = left.iter().position(|playback| playback.request == kind);
        if !kind.wants_reply() {
            return of_same_kind.map(|at| play(Arc::new(left.remove(at)), self.speed));
        }
        let Some(at) = of_same_kind.or_else(|| left.iter().position(|playback| playback.request.wants_reply())) else {
            usage.beyond += 1;
            return Some(match read_request(path, body) {
                Some(request) => ScriptedReply::closing(AnswerForm::of(path, &request), &request).send(),
                None => loopback::error(400, "Blockstop has served each of its recordings."),
            });
        };
        usage.served += 1;
        usage.unused -= 1;
        Some(self.injector.apply(play(Arc::new(left.remove(at)), self.speed)))
    }

    pub fn usage(&self) -> RecordingUsage {
        self.state.lock().usage
    }
}
