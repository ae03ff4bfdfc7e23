//! Which calls of a reply are next. Order is kept around a change: it waits for every call before it, and every call
//! after it waits for it.

use std::collections::BTreeSet;

use blockstop_recording::call_run::CallStage;
use blockstop_recording::exchange::Exchange;

use crate::tools::toolbox::Toolbox;

/// The calls that may have no result yet, by block position.
#[derive(Default)]
pub struct CallQueue(BTreeSet<usize>);

impl CallQueue {
    pub fn add(&mut self, block: usize) {
        self.0.insert(block);
    }

    /// At most `room` calls that may start. A changing one may only once its reply is `committed`.
    pub fn next(&mut self, exchange: &Exchange, toolbox: &Toolbox, committed: bool, room: usize) -> Vec<usize> {
        let (mut due, mut answered) = (Vec::new(), Vec::new());
        let mut first = true;
        for &block in &self.0 {
            if due.len() == room {
                break;
            }
            let stage = exchange.runs.get(&block).map(|run| &run.stage);
            let is_done = matches!(stage, Some(CallStage::Done { .. }));
            let Some(call) = exchange.reply().client_call(block).filter(|_| !is_done) else {
                answered.push(block);
                continue;
            };
            let changes = toolbox.changes(&call.name);
            if stage == Some(&CallStage::Waiting) && (!changes || committed && first) {
                due.push(block);
            }
            if changes {
                break;
            }
            first = false;
        }
        for block in answered {
            self.0.remove(&block);
        }
        due
    }
}
