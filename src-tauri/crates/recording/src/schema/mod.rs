//! Checks an input against its tool's JSON Schema. References to URLs and files are never followed.

mod faults;
mod salvage;

use blockstop_wire::Json;
use blockstop_wire::input::Input;
use jsonschema::ValidationError;
use serde_json::Value;

/// The first few ways in which the input departs from the schema, each with its path and without its value.
pub fn mismatch(schema: &Json, input: &Input) -> Option<String> {
    describe(schema, input, |fault| fault.masked().to_string())
}

/// Like [`mismatch`], but it names only the keyword that is broken, and so quotes nothing of the schema.
pub fn broken_rules(schema: &Json, input: &Input) -> Option<String> {
    describe(schema, input, |fault| format!("it breaks the rule \"{}\"", fault.kind().keyword()))
}

fn describe(schema: &Json, input: &Input, wording: fn(&ValidationError) -> String) -> Option<String> {
    if input.is_freeform() {
        return Some("it is free text, and the tool takes a JSON object".into());
    }
    let (schema, validator) = salvage::compile(schema.read()?)?;
    let Some(value) = input.json().read::<Value>() else { return Some("it cannot be read as a value".into()) };
    if validator.is_valid(&value) {
        return None;
    }
    let faults = faults::describe(&schema, &value, input.json().text().len(), wording);
    Some(faults.unwrap_or_else(|| "at the top level or below, a value is not valid".into()))
}
