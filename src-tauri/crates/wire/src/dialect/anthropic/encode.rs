//! Spells a prompt as a Messages request.

use super::model;
use crate::dialect::Spelt;
use crate::fields;
use crate::history::{Adapted, Entry};
use crate::json::Fields;
use crate::request::{Extra, Extras, Prompt, ToolChoice, ToolSpec};

pub fn encode(prompt: &Prompt, adapted: &Adapted, extras: &mut Extras) -> Spelt {
    let (has_tools, chosen) = (!prompt.tools.is_empty(), extras.choice(prompt));
    let mut body = fields! { "model": prompt.model, "max_tokens": prompt.max_tokens, "stream": true };
    body.extend(thinking(prompt, chosen, extras));
    if let Some(system) = prompt.system {
        body.extend(fields! { "system": system });
    }
    if !adapted.tools.is_empty() {
        body.extend(fields! { "tools": tools(&adapted.tools, extras.want(Extra::EagerInput, has_tools)) });
        if !has_tools {
            body.extend(fields! { "tool_choice": fields! { "type": "none" } });
        } else if *chosen != ToolChoice::Auto || !prompt.parallel {
            body.extend(fields! { "tool_choice": choice(chosen, prompt.parallel) });
        }
    }
    body.extend(fields! { "messages": adapted.by_role(block) });
    Spelt { path: super::API.operation.into(), body }
}

/// Thinking cannot be combined with a forced call, and its text is withheld unless asked for.
pub fn thinking(prompt: &Prompt, choice: &ToolChoice, extras: &mut Extras) -> Fields {
    if extras.want(Extra::Thinking, *choice == ToolChoice::Auto && model::is_at_least(prompt.model, (4, 6))) {
        fields! { "thinking": fields! { "type": "adaptive", "display": "summarized" } }
    } else {
        Fields::new()
    }
}

/// Thinking is accepted only with its signature, even when its text is empty.
pub fn can_replay(entry: &Entry) -> bool {
    !matches!(entry, Entry::Thinking { signature: None, .. })
}

fn tools(tools: &[ToolSpec], eager: bool) -> Vec<Fields> {
    let spelled = tools.iter().map(|tool| {
        let mut spelled = tool.with_schema_as("input_schema");
        if eager {
            spelled.extend(fields! { "eager_input_streaming": true });
        }
        spelled
    });
    spelled.collect()
}

pub fn choice(choice: &ToolChoice, parallel: bool) -> Fields {
    let mut spelled = match choice {
        ToolChoice::Auto => fields! { "type": "auto" },
        ToolChoice::Any => fields! { "type": "any" },
        ToolChoice::Tool(name) => fields! { "type": "tool", "name": name },
    };
    if !parallel {
        spelled.extend(fields! { "disable_parallel_tool_use": true });
    }
    spelled
}

fn block(entry: &Entry) -> Fields {
    let (mut block, own) = match entry {
        Entry::Text { text, fields } => (fields! { "type": "text", "text": text }, *fields),
        Entry::Thinking { text, signature, fields } => {
            (fields! { "type": "thinking", "thinking": text, "signature": signature }, Some(*fields))
        }
        Entry::Call { id, name, input, fields, .. } => {
            (fields! { "type": "tool_use", "id": id, "name": name, "input": input }, *fields)
        }
        Entry::Opaque { fields, .. } => (Fields::new(), Some(*fields)),
        Entry::Result { id, result } => {
            let mut block = fields! { "type": "tool_result", "tool_use_id": id, "content": result.never_blank() };
            if result.is_error {
                block.extend(fields! { "is_error": true });
            }
            (block, None)
        }
    };
    block.extend(own.cloned().unwrap_or_default());
    block
}
