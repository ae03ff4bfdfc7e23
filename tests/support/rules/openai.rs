use std::collections::HashSet;

use serde_json::Value;

use super::{Checked, is_name, is_said, list, require};

/// The calls so far, and those of them that still need a result.
#[derive(Default)]
struct Calls<'a> {
    ids: HashSet<&'a Value>,
    open: HashSet<&'a Value>,
}

impl<'a> Calls<'a> {
    fn make(&mut self, id: &'a Value, function: &Value) -> Checked {
        require(is_name(id) && id.to_string().len() <= 42 && is_name(&function["name"]), "an illegal id or name")?;
        let arguments = function["arguments"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        require(
            arguments.is_some_and(|arguments| arguments.is_object()),
            "arguments that are not an object in a string",
        )?;
        require(self.ids.insert(id) && self.open.insert(id), "an id used twice")
    }

    fn answer(&mut self, id: &Value, result: &Value) -> Checked {
        require(self.open.remove(id) && is_said(result), "an orphan or empty result")
    }

    fn all_answered(&self) -> Checked {
        require(self.open.is_empty(), "a call with no result straight after it")
    }
}

pub fn chat(body: &Value) -> Checked {
    require(list(&body["tools"]).iter().all(|tool| tool["function"]["parameters"].is_object()), "a bad tool")?;
    let mut calls = Calls::default();
    for message in list(&body["messages"]) {
        if message["role"] == "tool" {
            calls.answer(&message["tool_call_id"], &message["content"])?;
            continue;
        }
        calls.all_answered()?;
        require(
            is_said(&message["content"])
                || !list(&message["content"]).is_empty()
                || !list(&message["tool_calls"]).is_empty(),
            "an empty message",
        )?;
        list(&message["tool_calls"]).iter().try_for_each(|call| calls.make(&call["id"], &call["function"]))?;
    }
    require(
        list(&body["messages"]).last().is_some_and(|last| last["role"] != "assistant"),
        "no final user message or result",
    )?;
    calls.all_answered()
}

pub fn responses(body: &Value) -> Checked {
    require(body["store"] == false, "not stateless")?;
    require(list(&body["tools"]).iter().all(|tool| is_name(&tool["name"]) && tool["strict"] == false), "a bad tool")?;
    let (items, mut calls) = (list(&body["input"]), Calls::default());
    for (position, item) in items.iter().enumerate() {
        match item["type"].as_str().unwrap_or_default() {
            "message" if item["content"][0]["type"] == "input_image" || item["content"][0]["type"] == "input_file" => {
                require(item["role"] == "user", "a file from the model")?
            }
            "message" => {
                let by_user = item["role"] == "user";
                require(
                    item["content"][0]["type"] == if by_user { "input_text" } else { "output_text" },
                    "the wrong kind of text",
                )?;
                require(is_said(&item["content"][0]["text"]), "blank text")?;
                require(!by_user || calls.all_answered().is_ok(), "a call with no result")?;
            }
            "function_call" => calls.make(&item["call_id"], item)?,
            "function_call_output" => calls.answer(&item["call_id"], &item["output"])?,
            "reasoning" => {
                require(
                    is_said(&item["encrypted_content"]) && item["summary"].is_array(),
                    "reasoning that is not stored anywhere",
                )?;
                require(
                    items.get(position + 1).is_some_and(|next| next["role"] != "user"),
                    "reasoning without its following item",
                )?;
            }
            kind => require(kind.ends_with("_call"), "an unknown item")?,
        }
    }
    require(!items.is_empty(), "no input")?;
    calls.all_answered()
}
