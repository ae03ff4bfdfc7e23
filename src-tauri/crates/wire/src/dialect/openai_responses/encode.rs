//! Spells a prompt as a Responses request.
//!
//! Messages and calls go back without their item ids: with its id, an item is rejected whenever the
//! reasoning before it has had to be left out.

use crate::dialect::{Spelt, openai};
use crate::fields;
use crate::history::{Adapted, Entry};
use crate::json::{Fields, Json, member};
use crate::request::{Extra, Extras, Prompt, ToolSpec};

pub fn encode(prompt: &Prompt, adapted: &Adapted, extras: &mut Extras) -> Spelt {
    let mut body =
        fields! { "model": prompt.model, "max_output_tokens": prompt.max_tokens, "stream": true, "store": false };
    if extras.want(Extra::Thinking, reasons(prompt.model)) {
        body.extend(fields! { "reasoning": fields! { "summary": "auto" } });
    }
    body.extend(prompt.system.map(|system| ("instructions".to_owned(), Json::of(system))));
    let function = |members: Fields| fields! { "type": "function" }.into_iter().chain(members).collect();
    // Strict is the default here, and would reject a schema with optional fields.
    let describe =
        |tool: &ToolSpec| tool.with_schema_as("parameters").into_iter().chain(fields! { "strict": false }).collect();
    body.extend(openai::tools(prompt, adapted, extras, function, describe));
    let items = adapted.messages.iter().flat_map(|said| said.followed().iter().map(|entry| item(entry, said.by_user)));
    body.extend(fields! { "input": items.collect::<Vec<_>>() });
    Spelt { path: super::API.operation.into(), body }
}

fn reasons(model: &str) -> bool {
    let generation = |prefix| model.strip_prefix(prefix).and_then(|rest: &str| rest.chars().next()?.to_digit(10));
    generation("gpt-").is_some_and(|generation| generation >= 5) || generation("o").is_some()
}

/// An id alone refers to a stored item, and nothing is stored.
pub fn can_replay(entry: &Entry) -> bool {
    match entry {
        Entry::Thinking { signature, fields, .. } => {
            signature.is_some() || member::<Vec<Json>>(fields, "content").is_some_and(|parts| !parts.is_empty())
        }
        // These are for a client to answer, and we have no answer to give.
        Entry::Opaque { fields, .. } => !matches!(
            member(fields, "type"),
            Some("custom_tool_call" | "computer_call" | "local_shell_call" | "apply_patch_call")
        ),
        _ => true,
    }
}

fn item(entry: &Entry, by_user: bool) -> Fields {
    let (mut item, own) = match entry {
        Entry::Text { text, fields } => {
            let (role, kind) = if by_user { ("user", "input_text") } else { ("assistant", "output_text") };
            (fields! { "type": "message", "role": role, "content": [fields! { "type": kind, "text": text }] }, *fields)
        }
        Entry::Call { id, name, input, fields, .. } => {
            (fields! { "type": "function_call", "call_id": id, "name": name, "arguments": input.text() }, *fields)
        }
        Entry::Thinking { fields, .. } | Entry::Opaque { fields, .. } => (Fields::new(), Some(*fields)),
        Entry::Result { id, result } => {
            (fields! { "type": "function_call_output", "call_id": id, "output": result.marked() }, None)
        }
    };
    item.extend(own.cloned().unwrap_or_default());
    item
}
