//! Encodes a Chat Completions request.

use super::quirks::ServerRequirements;
use crate::adaptation::Feature;
use crate::fields;
use crate::input::wrapped_text;
use crate::json::{Fields, Json, member};
use crate::request::{Adapted, AdaptedBlock, Features, File, RequestSpec, ToolSpec};

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let requirements = ServerRequirements::of(spec);
    let mut body = fields! { "model": spec.model, "stream": true };
    if let Some(limit) = features.optional_limit(None) {
        let is_old = features.want(Feature::OldLimitName, !requirements.new_limit_name);
        body.insert(if is_old { "max_tokens" } else { "max_completion_tokens" }.into(), Json::of(&limit));
    }
    body.extend(features.temperature());
    if features.want(Feature::Usage, true) {
        body.extend(fields! { "stream_options": fields! { "include_usage": true } });
    }
    if let Some(effort) = features.effort() {
        body.extend(fields! { "reasoning_effort": effort });
    }
    let function = |members: Fields| fields! { "type": "function", "function": members };
    body.extend(crate::dialect::openai::tools(spec, adapted, features, function, |tool: &ToolSpec| {
        tool.with_schema_as("parameters")
    }));

    let mut messages: Vec<_> =
        spec.system.iter().map(|system| fields! { "role": "system", "content": system }).collect();
    for message in &adapted.messages {
        if message.by_user {
            user(&message.entries, &requirements, &mut messages);
        } else {
            messages.push(assistant(&message.entries, &requirements));
        }
    }
    body.extend(fields! { "messages": messages });
    body
}

/// Thinking goes back only in the two forms that servers ask for.
pub fn can_replay(entry: &AdaptedBlock) -> bool {
    !matches!(entry, AdaptedBlock::Thinking { fields, .. } if fields.is_empty())
}

fn text_of(entries: &[AdaptedBlock]) -> Option<String> {
    let texts: Vec<_> = entries
        .iter()
        .filter_map(|entry| if let AdaptedBlock::Text { text, .. } = entry { Some(text.as_ref()) } else { None })
        .collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn file(File { about, base64 }: &File) -> Fields {
    if about.is_image() {
        fields! { "type": "image_url", "image_url": fields! { "url": about.data_url(base64) } }
    } else {
        fields! { "type": "file", "file": fields! { "filename": about.name, "file_data": about.data_url(base64) } }
    }
}

fn user(entries: &[AdaptedBlock], requirements: &ServerRequirements, messages: &mut Vec<Fields>) {
    let (before, mut parts) = (messages.len(), Vec::new());
    for entry in entries {
        match entry {
            AdaptedBlock::Result { id, result, .. } => {
                messages.push(fields! { "role": "tool", "tool_call_id": requirements.id(id), "content": result.text_with_error_prefix() });
            }
            AdaptedBlock::Text { text, .. } => parts.push(fields! { "type": "text", "text": text }),
            AdaptedBlock::File(attached) => parts.push(file(attached)),
            _ => {}
        }
    }
    let content = match text_of(entries) {
        _ if entries.iter().any(|entry| matches!(entry, AdaptedBlock::File(_))) => Json::of(&parts),
        Some(text) => Json::of(&text),
        None => return,
    };
    if requirements.mistral && messages.len() > before {
        messages.push(fields! { "role": "assistant", "content": "(interrupted)" });
    }
    messages.push(fields! { "role": "user", "content": content });
}

fn assistant(entries: &[AdaptedBlock], requirements: &ServerRequirements) -> Fields {
    let mut message = fields! { "role": "assistant", "content": text_of(entries) };
    let mut reasoning = requirements.reasoning_everywhere.then(String::new);
    let mut calls = Vec::new();
    for entry in entries {
        match entry {
            AdaptedBlock::Thinking { text, fields, .. } => {
                if member(fields, "came_as") == Some("reasoning_content") {
                    reasoning.get_or_insert_default().push_str(text);
                }
                if let Some(details) = fields.get("reasoning_details") {
                    message.extend(fields! { "reasoning_details": details });
                }
            }
            AdaptedBlock::Call { id, name, input, fields, .. } => {
                let mut call = fields! { "id": requirements.id(id), "type": "function" };
                if fields.is_some_and(|fields| member(fields, "type") == Some("custom")) {
                    call.extend(fields! { "custom": fields! { "name": name, "input": wrapped_text(input) } });
                } else {
                    call.extend(fields! { "function": fields! { "name": name, "arguments": input.text() } });
                }
                if requirements.signed_calls && calls.is_empty() {
                    call.extend(ServerRequirements::placeholder_signature());
                }
                call.extend(fields.cloned().unwrap_or_default());
                calls.push(call);
            }
            _ => {}
        }
    }
    if let Some(reasoning) = reasoning {
        message.extend(fields! { "reasoning_content": reasoning });
    }
    if !calls.is_empty() {
        message.extend(fields! { "tool_calls": calls });
    }
    message
}
