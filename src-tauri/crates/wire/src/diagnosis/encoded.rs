//! Finds an input, or a value in it, that is a string with JSON inside.

use std::ops::ControlFlow;

use serde_json::Value;

use super::context::Context;
use super::expected_type::{Expected, expected_at};
use super::members::{Member, decode, visit_members};
use crate::finding::{Code, Finding, Severity};
use crate::json::is_json;
use crate::reply::Call;
use crate::snapshot::Snapshot;
use crate::words::quote;

/// So many values of one input are looked up in its schema.
const MOST_VALUES: usize = 64;

pub fn find(context: &Context, position: usize, call: &Call) -> Option<Finding> {
    if call.is_freeform() {
        return None;
    }
    whole_input(context, position, call).or_else(|| value(context, position, call))
}

fn whole_input(context: &Context, position: usize, call: &Call) -> Option<Finding> {
    let raw = call.raw.as_str().trim_start();
    let (mut inner, how) = if raw.starts_with('"') {
        (decode(raw), "it is a JSON string that holds the object, not the object itself")
    } else if raw.strip_prefix('{')?.trim_start().starts_with("\\\"") {
        (decode(&format!("\"{raw}\"")), "its quotes are escaped as if it stood inside a JSON string")
    } else {
        return None;
    };
    if inner.starts_with('"') {
        inner = decode(&inner);
    }
    let snapshot = Snapshot::of(&inner);
    let is_object = inner.trim_start().starts_with('{') && snapshot.error().is_none() && snapshot.rows().len() > 1;
    is_object.then(|| {
        let message = format!("The input of {} was encoded twice: {how} ({}).", call.label(), quote(raw, 60));
        Finding::new(Code::EncodedTwice, message, context.place_of(position, 0), Some(position))
    })
}

/// The first value that the schema speaks against, or else the first of which it says nothing.
fn value(context: &Context, position: usize, call: &Call) -> Option<Finding> {
    let mut schema: Option<Option<Value>> = None;
    let (mut looked_up, mut note) = (0, None);
    let warning = visit_members(call, |member| {
        let Some((inner, kind)) = inner_json(&member) else { return ControlFlow::Continue(()) };
        let schema = schema.get_or_insert_with(|| context.tool(&call.name)?.schema.as_ref()?.read());
        let finding = |consequence: &str| {
            let (path, name, inner) = (member.label(), call.label(), quote(&inner, 60));
            let message =
                format!("In {name}, the value of {path} is a string that holds a JSON {kind} ({inner}){consequence}.");
            Finding::new(Code::EncodedTwice, message, context.place_of(position, member.value_start()), Some(position))
        };
        match schema.as_ref().map_or(Expected::Unknown, |schema| expected_at(schema, &member)) {
            Expected::String => {}
            Expected::Other(wanted) => {
                let advice = "Answer with an error result that asks for the value itself; if it recurs, check that the server's tool parser takes types from the schema.";
                return ControlFlow::Break(Some(
                    finding(&format!(", where the schema asks for the type {wanted}")).advised(advice),
                ));
            }
            Expected::Unknown if note.is_some() => {}
            Expected::Unknown => {
                let advice = "Nothing is wrong if the tool takes a string there; if not, check that the server's tool parser takes types from the schema.";
                let found = finding(&format!("; a tool that expects the {kind} itself will reject it"));
                note = Some(Finding { severity: Severity::Note, ..found.advised(advice) });
            }
        }
        looked_up += 1;
        if looked_up < MOST_VALUES { ControlFlow::Continue(()) } else { ControlFlow::Break(None) }
    });
    warning.flatten().or(note)
}

fn inner_json(member: &Member) -> Option<(String, &'static str)> {
    let raw = member.raw_string()?;
    let kind = match raw[1..].trim_start().trim_start_matches("\\n").trim_start().bytes().next()? {
        b'{' => "object",
        b'[' => "array",
        _ => return None,
    };
    Some((decode(raw), kind)).filter(|(inner, _)| is_json(inner))
}
