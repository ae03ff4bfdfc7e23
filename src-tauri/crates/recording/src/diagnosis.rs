//! Findings that take the request as well as the reply.

use blockstop_wire::event::StopKind;
use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::RequestInfo;

use crate::schema;

/// `is_admitted` says whether the call at a position has passed the same checks already.
pub fn against_request(reply: &Reply, request: &RequestInfo, is_admitted: impl Fn(usize) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (position, call) in reply.client_calls().filter(|(position, _)| !is_admitted(*position)) {
        let (Some(tools), Some(input)) = (&request.tools, call.verdict.as_ref().and_then(Verdict::input)) else {
            continue;
        };
        let (block, name) = (&reply.blocks[position], call.label());
        let fault = match tools.iter().find(|tool| tool.name == call.name) {
            Some(tool) => tool.schema.as_ref().and_then(|schema| schema::mismatch(schema, input)).map(|mismatch| {
                (
                    Code::SchemaMismatch,
                    format!("The input of {name} does not fit its schema: {mismatch}."),
                    block.closed.unwrap_or(block.opened),
                )
            }),
            None if request.has_unlisted_tools => None,
            None => Some((Code::UnknownTool, format!("The request offered no tool named {name}."), block.opened)),
        };
        findings.extend(fault.map(|(code, message, moment)| Finding::new(code, message, moment.place, Some(position))));
    }
    // The provider's own tools may take the count past the limit without any harm.
    let has_server_work = reply.blocks.iter().any(|block| block.call().is_some_and(|call| call.server));
    let looks_whole = reply.stop_kind().is_some_and(StopKind::is_whole)
        && reply.findings.iter().all(|found| found.code != Code::TokenLimit);
    if let Some((used, limit)) = reply.usage.output.zip(request.max_tokens)
        && used == limit
        && looks_whole
        && !has_server_work
    {
        let message =
            format!("The stop reason says that all is well, but the reply used exactly its limit of {limit} tokens.");
        let last = reply.blocks.last().map(|block| block.closed.unwrap_or(block.opened).place);
        findings.push(Finding::new(Code::TokenLimit, message, last.unwrap_or_default(), None));
    }
    findings
}
