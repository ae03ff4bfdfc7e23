//! Checks each call against the tools that its request offered, and a reply against its tool choice.

use blockstop_wire::diagnosis::leak_in_name;
use blockstop_wire::event::StopKind;
use blockstop_wire::finding::{Code, ExchangeFinding, Finding, Severity};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::{RequestInfo, ToolChoice};
use blockstop_wire::words::excerpt;

use crate::schema;

/// `is_admitted` says whether the call at a position has passed the same checks already.
pub fn against_request(reply: &Reply, request: &RequestInfo, is_admitted: impl Fn(usize) -> bool) -> Vec<Finding> {
    let mut findings = Vec::from_iter(ignored_choice(reply, request));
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

/// Only where the reply ended normally, and no other finding says why it has no call.
fn ignored_choice(reply: &Reply, request: &RequestInfo) -> Option<Finding> {
    let is_explained =
        reply.findings.iter().any(|found| found.severity == Severity::Error || found.code == Code::CallAsText);
    if reply.stop_kind() != Some(StopKind::Answered) || is_explained || reply.calls().next().is_some() {
        return None;
    }
    let demanded = match &request.choice {
        ToolChoice::Auto => return None,
        ToolChoice::Any => "a call".into(),
        ToolChoice::Tool(name) => format!("a call to {}", excerpt(name, 80)),
    };
    let message = format!("The request's tool choice demands {demanded}, and the reply made none.");
    Some(Finding::from(&ExchangeFinding::new(Code::ToolChoiceIgnored, message)))
}
