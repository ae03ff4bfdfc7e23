//! Whether a tool's schema takes a string at one place of an input.

use foldhash::HashSet;
use serde_json::Value;

use super::members::{Member, Step, decode};

pub enum Expected {
    String,
    /// The types that it takes instead, for a sentence.
    Other(String),
    Unknown,
}

pub fn expected_at(root: &Value, member: &Member) -> Expected {
    let mut schemas = alternatives(root, vec![root]);
    for step in member.path {
        let key = if let Step::Key(key) = step { decode(&member.text[key.clone()]) } else { String::new() };
        let children = schemas.iter().filter_map(|schema| match step {
            Step::Key(_) => schema["properties"].get(&key).or(schema.get("additionalProperties")),
            Step::Index(index) => {
                schema["prefixItems"].get(index).or(schema["items"].get(index)).or(schema.get("items"))
            }
        });
        schemas = alternatives(root, children.collect());
    }
    let named = schemas.iter().flat_map(|schema| match &schema["type"] {
        Value::Array(types) => types.as_slice(),
        one => std::slice::from_ref(one),
    });
    // Gemini spells types in capitals.
    let mut types: Vec<_> = named.filter_map(Value::as_str).map(str::to_lowercase).collect();
    types.retain(|name| ["string", "object", "array", "number", "integer", "boolean"].contains(&name.as_str()));
    types.sort();
    types.dedup();
    let takes_anything = |schema: &&Value| {
        **schema == true
            || schema
                .as_object()
                .is_some_and(|keywords| keywords.keys().all(|key| key == "description" || key == "title"))
    };
    if types.iter().any(|name| name == "string") {
        Expected::String
    } else if types.is_empty() || schemas.iter().any(takes_anything) {
        Expected::Unknown
    } else {
        Expected::Other(types.join(" or "))
    }
}

/// These schemas, and each that they refer to or combine, once.
fn alternatives<'a>(root: &'a Value, mut waiting: Vec<&'a Value>) -> Vec<&'a Value> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    while let Some(schema) = waiting.pop() {
        if seen.insert(std::ptr::from_ref(schema)) {
            found.push(schema);
            waiting.extend(schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)));
            waiting
                .extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|keyword| schema[keyword].as_array()).flatten());
        }
    }
    found
}
