//! The tools that a request offers.

use std::collections::HashMap;

use super::faults::{Faults, RequestFault, shown};
use super::path::PathFinder;
use super::turns::Turns;
use crate::read_request::SentRequest;
use crate::request::{Rule, SentTool, ToolChoice, ToolPolicy};

pub(super) fn check(request: &SentRequest, turns: &Turns, faults: &mut Faults) {
    let tools = request.settings.tools.as_deref().unwrap_or_default();
    let paths = PathFinder::within(request.body);
    let mut by_name: HashMap<&str, &SentTool> = HashMap::new();
    for tool in tools {
        if let Some(fault) = request.dialect.api().checks.names.fault(&tool.name) {
            faults.add(Rule::BadToolName, |_| {
                let path = paths.of(tool.raw);
                let message = format!("The name {} of {path} {fault}.", shown(&tool.name));
                RequestFault::new(Rule::BadToolName, path, message).naming(&tool.name)
            });
        }
        if let Some(earlier) = by_name.insert(&tool.name, tool) {
            faults.add(Rule::ToolRepeated, |_| {
                let (first, second) = (paths.of(earlier.raw), paths.of(tool.raw));
                let message = format!("{second} has the name {}, which {first} has already.", shown(&tool.name));
                RequestFault::new(Rule::ToolRepeated, second, message).beside(first).naming(&tool.name)
            });
        }
    }
    if let Some(call) = turns.calls.first().filter(|_| request.settings.tools.is_none()) {
        faults.add_at(Rule::ToolsLeftOut, call.message, "", |path| {
            format!("{path} holds a call, but the request offers no tools.")
        });
    }
    if let ToolPolicy::Allowed { choice: ToolChoice::Tool(name), .. } = &request.settings.tool_policy
        && !by_name.contains_key(name.as_str())
        && !request.settings.has_unlisted_tools
        && let Some(first) = tools.first()
    {
        faults.add(Rule::ChoiceNotOffered, |_| {
            let first = paths.of(first.raw);
            let list = first.split('[').next().unwrap_or_default();
            let message = format!("The request forces a call to {}, which is not in {list}.", shown(name));
            RequestFault::new(Rule::ChoiceNotOffered, list.to_owned(), message).naming(name)
        });
    }
}
