use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, is_name, is_said, list, require};

pub fn check(body: &Value) -> Checked {
    require(body["max_tokens"].is_u64(), "no output limit")?;
    let messages = list(&body["messages"]);
    require(!messages.is_empty(), "no messages")?;
    let (mut ids, mut open, mut open_server) = (HashSet::new(), HashSet::new(), HashSet::new());
    for (position, message) in messages.iter().enumerate() {
        let by_user = position % 2 == 0;
        require(message["role"] == if by_user { "user" } else { "assistant" }, "roles do not alternate")?;
        require(!list(&message["content"]).is_empty(), "an empty message")?;
        for block in list(&message["content"]) {
            match block["type"].as_str().unwrap_or_default() {
                "text" => {
                    require(is_said(&block["text"]), "blank text")?;
                    require(!by_user || open.is_empty(), "text before a result")?;
                    require(!by_user || open_server.is_empty(), "text after an unresolved server call")?;
                }
                "thinking" => require(
                    !by_user && is_said(&block["signature"]) && block["thinking"].is_string(),
                    "unsigned thinking",
                )?,
                kind @ ("tool_use" | "server_tool_use") => {
                    require(!by_user && is_name(&block["id"]) && is_name(&block["name"]), "an illegal id or name")?;
                    require(block["input"].is_object(), "an input that is no object")?;
                    require(ids.insert(&block["id"]), "an id used twice")?;
                    require(kind != "tool_use" || !list(&body["tools"]).is_empty(), "calls with no tool list")?;
                    if kind == "tool_use" { &mut open } else { &mut open_server }.insert(&block["id"]);
                }
                "tool_result" => {
                    require(by_user && open.remove(&block["tool_use_id"]), "an orphan result")?;
                    require(is_said(&block["content"]) || is_said(&block["content"][0]["text"]), "an empty result")?;
                }
                "image" | "document" => require(
                    by_user && open.is_empty() && is_said(&block["source"]["data"]),
                    "a misplaced or empty file",
                )?,
                kind if kind.ends_with("_tool_result") => {
                    require(open_server.remove(&block["tool_use_id"]), "an orphan server result")?
                }
                kind => require(!by_user && !kind.is_empty(), "an unknown block")?,
            }
        }
        require(!by_user || open.is_empty(), "a call with no result in the next message")?;
    }
    require(open.is_empty(), "a call with no result")?;
    let continues =
        !open_server.is_empty() || messages.last().is_some_and(|last| last.to_string().contains("\"compaction\""));
    require(messages.len() % 2 == 1 || continues, "a final assistant message")
}
