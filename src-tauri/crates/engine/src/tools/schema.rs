//! Checks an input against its tool's JSON Schema. References to URLs and files are never followed.

use blockstop_wire::Json;
use blockstop_wire::input::Input;
use blockstop_wire::words::excerpt;
use serde_json::Value;

/// The first few ways in which the input departs from the schema, each with its path and without its value.
pub fn mismatch(schema: &Json, input: &Input) -> Option<String> {
    let validator = jsonschema::validator_for(&schema.read()?).ok()?;
    let Some(value) = input.json().read::<Value>() else { return Some("it cannot be read as a value".into()) };
    let faults = validator.iter_errors(&value).take(3).map(|fault| {
        let path = fault.instance_path().to_string();
        excerpt(&format!("at {}, {}", if path.is_empty() { "the top level" } else { &path }, fault.masked()), 200)
    });
    Some(faults.collect::<Vec<_>>().join("; ")).filter(|faults| !faults.is_empty())
}
