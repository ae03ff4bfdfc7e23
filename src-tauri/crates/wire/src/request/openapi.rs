//! Reads a schema that is in OpenAPI's words, as Gemini's `parameters` are, as the JSON Schema that it means.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::json::Json;
use crate::object::RawJson;

/// In the order in which older SDKs number them, from 1.
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const RENAMED: [(&str, &str); 11] = [
    ("type_", "type"),
    ("ref", "$ref"),
    ("defs", "$defs"),
    ("any_of", "anyOf"),
    ("additional_properties", "additionalProperties"),
    ("min_items", "minItems"),
    ("max_items", "maxItems"),
    ("min_length", "minLength"),
    ("max_length", "maxLength"),
    ("min_properties", "minProperties"),
    ("max_properties", "maxProperties"),
];

/// Any other schema keeps its text.
pub fn as_json_schema(raw: RawJson) -> Option<Json> {
    static SIGNS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""type_?"\s*:\s*("[A-Z]|[0-9])|"nullable"|"format"\s*:\s*"enum""#).ok());
    let is_openapi = SIGNS.as_ref().is_some_and(|signs| signs.is_match(raw.get()));
    let Some(Ok(mut schema)) = is_openapi.then(|| serde_json::from_str::<Value>(raw.get())) else {
        return raw.to_json();
    };
    convert(&mut schema);
    Some(Json::of(&schema))
}

fn convert(value: &mut Value) {
    let schema = match value {
        Value::Object(schema) => schema,
        Value::Array(schemas) => return schemas.iter_mut().for_each(convert),
        _ => return,
    };
    schema.retain(|keyword, value| !value.is_null() || keyword == "const");
    for (theirs, ours) in RENAMED {
        if let Some(value) = schema.shift_remove(theirs) {
            schema.insert(ours.into(), value);
        }
    }
    convert_type(schema);
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().for_each(convert),
            ("items" | "prefixItems" | "anyOf" | "oneOf" | "allOf" | "additionalProperties", inner) => convert(inner),
            ("$ref", Value::String(target)) => *target = target.replacen("#/defs/", "#/$defs/", 1),
            // Protocol buffers write a 64-bit number as a string.
            (bound, value) if bound.starts_with("min") || bound.starts_with("max") => unquote(value),
            _ => {}
        }
    }
    if schema.shift_remove("nullable") == Some(true.into()) {
        allow_null(schema);
    }
}

fn convert_type(schema: &mut Map<String, Value>) {
    let name = match schema.get("type") {
        Some(Value::String(name)) => TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name)),
        Some(Value::Number(number)) => {
            (1..).zip(TYPES).find(|(at, _)| number.as_u64() == Some(*at)).map(|(_, name)| name)
        }
        _ => return,
    };
    let Some(name) = name else { return drop(schema.shift_remove("type")) };
    schema.insert("type".into(), name.into());
    // An enum lists strings, whatever its type.
    if let ("number" | "integer" | "boolean", Some(Value::Array(values))) = (name, schema.get_mut("enum")) {
        values.iter_mut().for_each(unquote);
    }
}

fn unquote(value: &mut Value) {
    if let Some(Ok(inner)) = value.as_str().map(serde_json::from_str) {
        *value = inner;
    }
}

/// In place, so that references into the schema still lead where they did.
fn allow_null(schema: &mut Map<String, Value>) {
    if let Some(reference) = schema.shift_remove("$ref") {
        schema.entry("anyOf").or_insert(json!([{ "$ref": reference }]));
    }
    if let Some(all) = schema.shift_remove("allOf") {
        schema.entry("anyOf").or_insert(json!([{ "allOf": all }]));
    }
    let null = json!({ "type": "null" });
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("type", name @ Value::String(_)) if *name != "null" => *name = json!([name.take(), "null"]),
            ("enum", Value::Array(values)) if !values.contains(&Value::Null) => values.push(Value::Null),
            ("anyOf" | "oneOf", Value::Array(branches)) if !branches.contains(&null) => branches.push(null.clone()),
            _ => {}
        }
    }
}
