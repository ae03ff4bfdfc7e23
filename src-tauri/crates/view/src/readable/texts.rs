//! JSON from a request, spelt for reading.

use std::borrow::Cow;

use blockstop_wire::Json;
use blockstop_wire::input::readable;
use blockstop_wire::json::Fields;
use serde_json::Value;

pub fn indented(json: &str) -> Cow<'_, str> {
    serde_json::from_str::<Value>(json).map_or(json.into(), |value| format!("{value:#}").into())
}

/// A call's input with a member to a line and its strings decoded, so that code reads as code. Anything but an object
/// stays as it is.
pub fn call_input(input: &str) -> Cow<'_, str> {
    let Ok(json) = Json::parse(input) else { return input.into() };
    let Some(members) = json.read::<Fields>().filter(|members| !members.is_empty()) else {
        return readable(&json).into_owned().into();
    };
    let lines = members.iter().map(|(key, value)| match readable(value) {
        text if text.contains('\n') && value.text().starts_with('"') => {
            format!("{key}:\n  {}", text.replace('\n', "\n  "))
        }
        _ => format!("{key}: {}", value.on_one_line().text()),
    });
    lines.collect::<Vec<_>>().join("\n").into()
}
