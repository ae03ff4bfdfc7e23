//! What became of another program's calls, as far as its next request shows.

use blockstop_wire::finding::Code;
use blockstop_wire::followup::ReturnedCalls;
use blockstop_wire::history::ToolResult;

use super::result::ResultExcerpt;
use crate::call_run::{CallOutcome, CallRun, CallStage};
use crate::exchange::Exchange;

/// One for each call that `next_request` has a result for, with the position of its block.
pub fn observed_runs(exchange: &Exchange, next_request: &str) -> Vec<(usize, CallRun)> {
    let (reply, returned) = (exchange.reply(), ReturnedCalls::read(&exchange.recording.sent.path(), next_request));
    let runs = reply.client_calls().filter_map(|(block, _)| {
        let answer = returned.of_block(reply, block)?.result.as_ref()?;
        let is_error = ResultExcerpt::new("", &answer.text, answer.is_error).failed;
        let result = ToolResult { is_error, ..ToolResult::ok(&answer.text) };
        // A demo keeps no request to check a call against, so a failed check is kept with the call's result.
        let mut about_call = reply.findings.iter().filter(|finding| finding.block == Some(block));
        let failed_check = about_call.find_map(|finding| match finding.code {
            Code::SchemaMismatch => Some(CallOutcome::SchemaMismatch),
            Code::UnknownTool => Some(CallOutcome::NoSuchTool),
            _ => None,
        });
        Some(match failed_check {
            Some(outcome) => (block, CallRun::at(CallStage::Done { outcome, result })),
            None => (block, CallRun::answered(result)),
        })
    });
    runs.collect()
}
