//! Spells a prompt as a Messages request.

use super::{VENDOR, model};
use crate::fields;
use crate::history::{Entry, adapt};
use crate::json::{Fields, Json};
use crate::request::{Extra, Prompt, Request, ToolChoice, ToolSpec};

const VERSION: &str = "2026-10-21";

pub fn encode(prompt: &Prompt) -> Request {
    let adapted = adapt(prompt);
    let mut extras = Vec::new();
    let mut wants = |extra: Extra, applies: bool| {
        let wanted = applies && !prompt.without.contains(&extra);
        extras.extend(wanted.then_some(extra));
        wanted
    };
    let has_tools = !prompt.tools.is_empty();
    let can_force = has_tools && *prompt.choice != ToolChoice::Auto && model::can_force_tools(prompt.model);
    let forced = wants(Extra::ForcedChoice, can_force);
    let mut body = fields! { "model": prompt.model, "max_tokens": prompt.max_tokens, "stream": true };
    // Thinking cannot be combined with a forced call, and its text is withheld unless asked for.
    if wants(Extra::Thinking, !forced && model::thinks_adaptively(prompt.model)) {
        body.extend(fields! { "thinking": fields! { "type": "adaptive", "display": "summarized" } });
    }
    if let Some(system) = prompt.system.filter(|system| !system.trim().is_empty()) {
        body.extend(fields! { "system": system });
    }
    if !adapted.tools.is_empty() {
        body.extend(fields! { "tools": tools(&adapted.tools, wants(Extra::EagerInput, has_tools)) });
    }
    if !has_tools && !adapted.tools.is_empty() {
        body.extend(fields! { "tool_choice": fields! { "type": "none" } });
    } else if has_tools && (forced || !prompt.parallel) {
        body.extend(
            fields! { "tool_choice": choice(if forced { prompt.choice } else { &ToolChoice::Auto }, prompt.parallel) },
        );
    }
    let mut entries = adapted.messages.iter().flat_map(|said| &said.entries);
    wants(Extra::Reasoning, entries.any(|entry| matches!(entry, Entry::Thinking { .. } | Entry::Opaque { .. })));
    let messages = adapted.messages.iter().map(|said| {
        let content: Vec<_> = said.entries.iter().map(block).collect();
        fields! { "role": if said.by_user { "user" } else { "assistant" }, "content": content }
    });
    body.extend(fields! { "messages": messages.collect::<Vec<_>>() });
    Request {
        path: "/v1/messages".into(),
        headers: vec![("anthropic-version", VERSION.into()), ("accept", "text/event-stream".into())],
        body: Json::of(&body).text().to_owned(),
        extras,
        origin: adapted.origin,
    }
}

pub fn key_headers(key: &str, host: &str) -> Vec<(&'static str, String)> {
    let mut headers = vec![("authorization", format!("Bearer {key}"))];
    // Some compatible servers know only the older header.
    headers.extend((host != VENDOR.base_url).then(|| ("x-api-key", key.to_owned())));
    headers
}

/// Thinking is accepted only with its signature, even when its text is empty.
pub fn can_replay(entry: &Entry) -> bool {
    !matches!(entry, Entry::Thinking { signature: None, .. })
}

fn tools(tools: &[ToolSpec], eager: bool) -> Vec<Fields> {
    let spelled = tools.iter().map(|tool| {
        let mut spelled = fields! { "name": tool.name, "description": tool.description, "input_schema": tool.schema };
        if eager {
            spelled.extend(fields! { "eager_input_streaming": true });
        }
        spelled
    });
    spelled.collect()
}

fn choice(choice: &ToolChoice, parallel: bool) -> Fields {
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
        Entry::Opaque { fields } => (Fields::new(), Some(*fields)),
        Entry::Result { id, result } => {
            let text = if result.text.trim().is_empty() { "(empty)" } else { &result.text };
            let mut block = fields! { "type": "tool_result", "tool_use_id": id, "content": text };
            if result.is_error {
                block.extend(fields! { "is_error": true });
            }
            (block, None)
        }
    };
    block.extend(own.into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())));
    block
}
