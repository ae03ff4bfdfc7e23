//! Encodes an `/api/chat` request. The API has no tool choice, and no switch for parallel calls.

use std::collections::HashMap;

use crate::call_id::is_made_up;
use crate::fields;
use crate::json::Fields;
use crate::request::{Adapted, AdaptedBlock, AdaptedMessage, Features, RequestSpec, ToolSpec};

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let mut body = fields! { "model": spec.model, "stream": true };
    let mut options = features.optional_limit(None).map_or_default(|limit| fields! { "num_predict": limit });
    options.extend(features.temperature());
    if !options.is_empty() {
        body.extend(fields! { "options": options });
    }
    if let Some(effort) = features.effort() {
        body.extend(fields! { "think": effort });
    }
    // Calls in the history need no definition here, and a placeholder could not be forbidden.
    if adapted.offers_tools {
        let tool = |tool: &ToolSpec| fields! { "type": "function", "function": tool.with_schema_as("parameters") };
        body.extend(fields! { "tools": adapted.tools.iter().map(tool).collect::<Vec<_>>() });
    }
    let mut messages: Vec<_> =
        spec.system.iter().map(|system| fields! { "role": "system", "content": system }).collect();
    let mut names = HashMap::new();
    for message in &adapted.messages {
        add_message(message, &mut names, &mut messages);
    }
    body.extend(fields! { "messages": messages });
    body
}

/// Each result is a message of its own. `names` has the tool of each call so far, by id.
fn add_message<'a>(message: &'a AdaptedMessage, names: &mut HashMap<&'a str, &'a str>, messages: &mut Vec<Fields>) {
    let (mut texts, mut thinking, mut images, mut calls) = (Vec::new(), String::new(), Vec::new(), Vec::new());
    for entry in &message.entries {
        match entry {
            AdaptedBlock::Text { text, .. } => texts.push(text.as_ref()),
            AdaptedBlock::Thinking { text, .. } => thinking += text,
            AdaptedBlock::File(image) => images.push(image.base64),
            AdaptedBlock::Call { id, name, input, .. } => {
                names.insert(id, name);
                let mut call = fields! { "function": fields! { "name": name, "arguments": input } };
                if !is_made_up(id) {
                    call.extend(fields! { "id": id });
                }
                calls.push(call);
            }
            AdaptedBlock::Result { id, result, .. } => {
                let content = result.text_with_error_prefix();
                let mut answer = fields! { "role": "tool", "tool_name": names.get(id.as_str()), "content": content };
                if !is_made_up(id) {
                    answer.extend(fields! { "tool_call_id": id });
                }
                messages.push(answer);
            }
            AdaptedBlock::Opaque { .. } => {}
        }
    }
    if message.by_user && texts.is_empty() && images.is_empty() {
        return;
    }
    let mut rest =
        fields! { "role": if message.by_user { "user" } else { "assistant" }, "content": texts.join("\n\n") };
    if !thinking.is_empty() {
        rest.extend(fields! { "thinking": thinking });
    }
    if !images.is_empty() {
        rest.extend(fields! { "images": images });
    }
    if !calls.is_empty() {
        rest.extend(fields! { "tool_calls": calls });
    }
    messages.push(rest);
}
