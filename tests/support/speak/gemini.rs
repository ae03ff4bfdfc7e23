use blockstop_wire::Json;
use blockstop_wire::json::Fields;
use serde_json::json;

use super::{Block, Reply, Spoken, carried, fragments};

/// As Vertex AI streams it, with each input in `partialArgs` if they can say it.
pub fn speak(reply: &Reply) -> Spoken {
    let mut parts = Vec::new();
    for block in &reply.blocks {
        match block {
            Block::Text(text) => parts.push(json!({ "text": text }).to_string()),
            Block::Thinking { text, signature } => {
                parts.push(json!({ "text": text, "thought": true, "thoughtSignature": signature }).to_string());
            }
            Block::Call { id, name, input } => {
                let (named, input) = (format!(r#""id":{},"name":{}"#, json!(id), json!(name)), carried(input));
                let calls = match arguments("$", &input).filter(|_| input.text().starts_with('{')) {
                    Some(arguments) => {
                        let going_on =
                            arguments.iter().map(|it| format!(r#""partialArgs":[{it}],"willContinue":true"#));
                        [named + r#","willContinue":true"#].into_iter().chain(going_on).chain([String::new()]).collect()
                    }
                    None => vec![format!(r#"{named},"args":{}"#, input.text())],
                };
                parts.extend(calls.iter().map(|call| format!(r#"{{"functionCall":{{{call}}}}}"#)));
            }
            Block::Verbatim(part) => parts.push(part.to_string()),
        }
    }
    let reason = match reply.stop {
        "end_turn" | "tool_use" => "STOP",
        "max_tokens" => "MAX_TOKENS",
        "refusal" => "SAFETY",
        other => other,
    };
    let chunk = |part| format!(r#"{{"candidates":[{{"content":{{"parts":[{part}]}}}}],"responseId":"c"}}"#);
    let usage = json!({ "promptTokenCount": 20, "candidatesTokenCount": 18, "thoughtsTokenCount": 12 });
    let last = json!({ "candidates": [{ "finishReason": reason }], "usageMetadata": usage, "responseId": "c" });
    let events: Vec<_> =
        parts.iter().map(chunk).chain([last.to_string()]).map(|chunk| format!("data: {chunk}\n\n").into()).collect();
    Spoken { content_type: "text/event-stream", stop: events.len() - 1, events }
}

/// `None` if the value holds an empty object or array, which has no path that ends in a value.
fn arguments(path: &str, value: &Json) -> Option<Vec<String>> {
    let argument = |rest: String| format!(r#"{{"jsonPath":{},{rest}}}"#, json!(path));
    let inner: Vec<_> = match value.text().as_bytes()[0] {
        b'{' => value.read::<Fields>()?.into_iter().map(|(key, it)| (format!("{path}[{}]", json!(key)), it)).collect(),
        b'[' => (0..).zip(value.read::<Vec<Json>>()?).map(|(at, it)| (format!("{path}[{at}]"), it)).collect(),
        b'"' => {
            let pieces = fragments(&value.read::<String>()?).into_iter();
            let pieces = pieces.map(|piece| argument(format!(r#""stringValue":{},"willContinue":true"#, json!(piece))));
            return Some(pieces.chain([argument(r#""stringValue":"""#.into())]).collect());
        }
        b'n' => return Some(vec![argument(r#""nullValue":null"#.into())]),
        b't' | b'f' => return Some(vec![argument(format!(r#""boolValue":{}"#, value.text()))]),
        _ => return Some(vec![argument(format!(r#""numberValue":{}"#, value.text()))]),
    };
    let all = inner.iter().map(|(path, value)| arguments(path, value)).collect::<Option<Vec<_>>>()?;
    Some(all.concat()).filter(|all| !all.is_empty())
}
