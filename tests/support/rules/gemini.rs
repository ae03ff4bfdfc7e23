use serde_json::Value;

use super::{Checked, is_name, is_said, list, require};

pub fn check(body: &Value) -> Checked {
    const KEYS: [&str; 6] =
        ["contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "safetySettings"];
    require(
        body.as_object().is_some_and(|body| body.keys().all(|key| KEYS.contains(&key.as_str()))),
        "an unknown key",
    )?;
    let mut tools = list(&body["tools"]).iter().flat_map(|group| list(&group["functionDeclarations"]));
    require(tools.all(|tool| is_name(&tool["name"]) && tool["parametersJsonSchema"].is_object()), "a bad tool")?;
    let contents = list(&body["contents"]);
    let mut open = Vec::new();
    for (content, role) in contents.iter().zip(["user", "model"].into_iter().cycle()) {
        require(content["role"] == role, "roles that do not alternate")?;
        require(!list(&content["parts"]).is_empty(), "a content with no parts")?;
        list(&content["parts"]).iter().try_for_each(|it| part(it, role))?;
        require(
            named(content, "functionResponse") == open,
            "results that are not those of the calls before, in order",
        )?;
        open = named(content, "functionCall");
    }
    require(contents.len() % 2 == 1 && open.is_empty(), "no final user message or result")
}

fn named<'a>(content: &'a Value, kind: &str) -> Vec<[&'a Value; 2]> {
    list(&content["parts"]).iter().filter_map(|part| part.get(kind)).map(|it| [&it["name"], &it["id"]]).collect()
}

fn part(part: &Value, role: &str) -> Checked {
    let kinds: Vec<_> = part.as_object().into_iter().flatten().filter(|(key, _)| !key.starts_with("thought")).collect();
    let [(kind, value)] = kinds[..] else { return Err("a part that is not of one kind") };
    require(role == "model" || part.get("thoughtSignature").is_none(), "a signature from the user")?;
    match kind.as_str() {
        "text" => require(is_said(value) || is_said(&part["thoughtSignature"]), "blank text"),
        "functionCall" => {
            require(role == "model" && is_name(&value["name"]) && value["args"].is_object(), "a bad call")
        }
        "functionResponse" => require(value["response"].is_object(), "a response that is no object"),
        "inlineData" => require(is_said(&value["mimeType"]) && is_said(&value["data"]), "a bad file"),
        kind => {
            require(role == "model" && ["executableCode", "codeExecutionResult"].contains(&kind), "an unknown part")
        }
    }
}
