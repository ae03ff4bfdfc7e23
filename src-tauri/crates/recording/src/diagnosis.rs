//! Checks each call against the tools that its request offered.

use blockstop_wire::diagnosis::leak_in_name;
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
            // The model may well have named the right tool, and a list of the tools would not help it.
            None if leak_in_name(&call.name, tools).is_some() => None,
            None => Some((Code::UnknownTool, format!("The request offered no tool named {name}."), block.opened)),
        };
        findings.extend(fault.map(|(code, message, moment)| Finding::new(code, message, moment.place, Some(position))));
    }
    findings
}
