//! Checks an input against its tool's JSON Schema. References to URLs and files are never followed.

mod faults;
mod salvage;

use std::sync::Arc;

use blockstop_wire::Json;
use blockstop_wire::input::Input;
use jsonschema::{ValidationError, Validator};
use parking_lot::Mutex;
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
    let compiled = compiled(schema)?;
    let (schema, validator) = &*compiled;
    let Some(value) = input.json().read::<Value>() else { return Some("it cannot be read as a value".into()) };
    if validator.is_valid(&value) {
        return None;
    }
    let faults = faults::describe(schema, &value, input.json().text().len(), wording);
    Some(faults.unwrap_or_else(|| "at the top level or below, a value is not valid".into()))
}

type Compiled = Arc<(Value, Validator)>;

/// Compiling costs far more than checking, and calls to one tool come in runs, so the last schema is kept.
fn compiled(schema: &Json) -> Option<Compiled> {
    static LAST: Mutex<Option<(Json, Compiled)>> = Mutex::new(None);
    if let Some((_, compiled)) = LAST.lock().as_ref().filter(|(last, _)| last == schema) {
        return Some(compiled.clone());
    }
    let compiled = Arc::new(salvage::compile(schema.read()?)?);
    *LAST.lock() = Some((schema.clone(), compiled.clone()));
    Some(compiled)
}
