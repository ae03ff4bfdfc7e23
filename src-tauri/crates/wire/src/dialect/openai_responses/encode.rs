//! Encodes a Responses request.
//!
//! Messages and calls go back without their item ids: with its id, an item is rejected whenever the
//! reasoning before it has had to be left out.

use std::collections::HashMap;

use super::call_kind::CallKind;
use crate::adaptation::Feature;
use crate::dialect::openai;
use crate::fields;
use crate::history::ToolResult;
use crate::input::wrapped_text;
use crate::json::{Fields, Json, member};
use crate::request::{Adapted, AdaptedBlock, Features, File, RequestSpec, ToolSpec};

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let mut body = fields! { "model": spec.model, "stream": true, "store": false };
    if let Some(limit) = features.optional_limit(None) {
        body.extend(fields! { "max_output_tokens": limit });
    }
    body.extend(features.temperature());
    let mut reasoning = Fields::new();
    if features.want(Feature::Thinking, openai::is_reasoning_model(spec.model)) {
        reasoning.extend(fields! { "summary": "auto" });
    }
    if let Some(effort) = features.effort() {
        reasoning.extend(fields! { "effort": effort });
    }
    if !reasoning.is_empty() {
        body.extend(fields! { "reasoning": reasoning });
    }
    if let Some(system) = spec.system {
        body.extend(fields! { "instructions": system });
    }
    let function = |members: Fields| fields! { "type": "function" }.into_iter().chain(members).collect();
    // Strict is the default here, and would reject a schema with optional fields.
    let describe =
        |tool: &ToolSpec| tool.with_schema_as("parameters").into_iter().chain(fields! { "strict": false }).collect();
    body.extend(openai::tools(spec, adapted, features, function, describe));
    let (mut items, mut kinds) = (Vec::new(), HashMap::new());
    for message in &adapted.messages {
        items.extend(message.without_trailing_reasoning().iter().map(|entry| item(entry, message.by_user, &mut kinds)));
    }
    body.extend(fields! { "input": items });
    body
}

/// An id alone refers to a stored item, and nothing is stored.
pub fn can_replay(entry: &AdaptedBlock) -> bool {
    match entry {
        AdaptedBlock::Thinking { signature, fields, .. } => {
            signature.is_some() || member::<Vec<Json>>(fields, "content").is_some_and(|parts| !parts.is_empty())
        }
        // These are for a client to answer, and history holds no answer to a block that is no call.
        AdaptedBlock::Opaque { fields, .. } => !matches!(
            member(fields, "type"),
            Some("custom_tool_call" | "computer_call" | "local_shell_call" | "apply_patch_call")
        ),
        _ => true,
    }
}

fn file(File { about, base64 }: &File) -> Fields {
    if about.is_image() {
        fields! { "type": "input_image", "image_url": about.data_url(base64) }
    } else {
        fields! { "type": "input_file", "filename": about.name, "file_data": about.data_url(base64) }
    }
}

/// `kinds` holds the kind of each call so far, since its result must be of the same.
fn item<'a>(entry: &'a AdaptedBlock, by_user: bool, kinds: &mut HashMap<&'a str, CallKind>) -> Fields {
    let (mut item, own) = match entry {
        AdaptedBlock::Text { text, fields } => {
            let (role, kind) = if by_user { ("user", "input_text") } else { ("assistant", "output_text") };
            (fields! { "type": "message", "role": role, "content": [fields! { "type": kind, "text": text }] }, *fields)
        }
        AdaptedBlock::Call { id, name, input, fields, .. } => {
            let kind = fields.and_then(CallKind::of).unwrap_or(CallKind::Function);
            kinds.insert(id, kind);
            (call(kind, id, name, input), *fields)
        }
        AdaptedBlock::Thinking { fields, .. } | AdaptedBlock::Opaque { fields, .. } => (Fields::new(), Some(*fields)),
        AdaptedBlock::File(attached) => {
            (fields! { "type": "message", "role": "user", "content": [file(attached)] }, None)
        }
        AdaptedBlock::Result { id, result, images } => {
            let parts = [fields! { "type": "input_text", "text": result.text_with_error_prefix() }]
                .into_iter()
                .chain(images.iter().map(file));
            let output = if images.is_empty() {
                Json::of(&result.text_with_error_prefix())
            } else {
                Json::of(&parts.collect::<Vec<_>>())
            };
            let kind = kinds.get(id.as_str()).copied().unwrap_or(CallKind::Function);
            (call_output(kind, id, result, output), None)
        }
    };
    item.extend(own.cloned().unwrap_or_default());
    // They are kept for showing, and are no member of an item.
    item.shift_remove("citations");
    item
}

fn call(kind: CallKind, id: &str, name: &str, input: &Json) -> Fields {
    let mut item = fields! { "type": kind.item_type(), "call_id": id };
    match kind {
        CallKind::Function => item.extend(fields! { "name": name, "arguments": input.text() }),
        CallKind::Custom => item.extend(fields! { "name": name, "input": wrapped_text(input) }),
        CallKind::ApplyPatch | CallKind::Shell | CallKind::LocalShell => {
            item.extend(fields! { "status": "completed" });
            item.insert(kind.input_key().into(), input.clone());
        }
    }
    item
}

/// `content` is the result with its images, which only some kinds can hold.
fn call_output(kind: CallKind, id: &str, result: &ToolResult, content: Json) -> Fields {
    let mut item = fields! { "type": format!("{}_output", kind.item_type()), "call_id": id };
    let text = result.text_or_placeholder();
    item.extend(match kind {
        CallKind::Function | CallKind::Custom => fields! { "output": content },
        CallKind::ApplyPatch => {
            fields! { "status": if result.is_error { "failed" } else { "completed" }, "output": text }
        }
        CallKind::LocalShell => fields! { "id": id, "output": result.text_with_error_prefix() },
        CallKind::Shell => {
            let (stdout, stderr) = if result.is_error { ("", text) } else { (text, "") };
            let outcome = fields! { "type": "exit", "exit_code": u8::from(result.is_error) };
            fields! { "output": [fields! { "stdout": stdout, "stderr": stderr, "outcome": outcome }] }
        }
    });
    item
}
