//! Checks an input against its tool's JSON Schema. References to URLs and files are never followed.

mod faults;
mod salvage;

use blockstop_wire::Json;
use blockstop_wire::input::Input;
use serde_json::Value;

/// The first few ways in which the input departs from the schema, each with its path and without its value.
pub fn mismatch(schema: &Json, input: &Input) -> Option<String> {
    if input.is_freeform() {
        return Some("it is free text, and the tool takes a JSON object".into());
    }
    let (schema, validator) = salvage::compile(schema.read()?)?;
    let Some(value) = input.json().read::<Value>() else { return Some("it cannot be read as a value".into()) };
    if validator.is_valid(&value) {
        return None;
    }
    let faults = faults::describe(&schema, &value, input.json().text().len());
    Some(faults.unwrap_or_else(|| "at the top level or below, a value is not valid".into()))
}
