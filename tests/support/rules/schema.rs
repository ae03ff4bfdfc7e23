//! What one provider or another refuses in a tool's schema.

use serde_json::Value;

use super::{Checked, list, require};

pub fn check_tools(body: &Value) -> Checked {
    let places =
        ["/input_schema", "/parameters", "/function/parameters", "/toolSpec/inputSchema/json", "/parametersJsonSchema"];
    let tools = list(&body["tools"])
        .iter()
        .chain(list(&body["toolConfig"]["tools"]))
        .chain(list(&body["tools"][0]["functionDeclarations"]));
    tools.flat_map(|tool| places.iter().filter_map(|place| tool.pointer(place))).try_for_each(|schema| {
        require(schema["type"] == "object", "a schema that is not an object's")?;
        require(["oneOf", "anyOf", "allOf"].iter().all(|word| schema[word].is_null()), "a combinator at the top")?;
        check(schema)
    })
}

fn check(schema: &Value) -> Checked {
    require(schema["type"] != "array" || schema["items"].is_object(), "an array with no items")?;
    require(schema["type"] != "object" || schema["properties"].is_object(), "an object with no properties")?;
    require(schema["pattern"].as_str().is_none_or(|pattern| !pattern.contains(r"\p{")), "a Unicode class")?;
    list(schema).iter().chain(schema.as_object().into_iter().flat_map(|members| members.values())).try_for_each(check)
}
