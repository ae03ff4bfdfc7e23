use std::collections::VecDeque;

use serde_json::Value;

use super::{Checked, is_said, list, require};

pub fn check(body: &Value) -> Checked {
    require(is_said(&body["model"]), "no model")?;
    require(list(&body["tools"]).iter().all(|tool| tool["function"]["parameters"].is_object()), "a bad tool")?;
    let mut open = VecDeque::new();
    for message in list(&body["messages"]) {
        require(message["content"].is_string(), "content that is no string")?;
        let is_base64 = |image: &Value| image.as_str().is_some_and(|image| !image.contains(':'));
        require(list(&message["images"]).iter().all(is_base64), "an image that is not bare base64")?;
        if message["role"] == "tool" {
            let answers = [&message["tool_name"], &message["tool_call_id"]];
            require(open.pop_front() == Some(answers), "a result that is not the next call's")?;
            continue;
        }
        require(open.is_empty(), "a call with no result straight after it")?;
        for call in list(&message["tool_calls"]) {
            require(call["function"]["arguments"].is_object(), "arguments that are no object")?;
            open.push_back([&call["function"]["name"], &call["id"]]);
        }
    }
    let ends_well = list(&body["messages"]).last().is_some_and(|last| last["role"] != "assistant");
    require(ends_well && open.is_empty(), "no final user message or result")
}
