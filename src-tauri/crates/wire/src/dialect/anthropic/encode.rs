//! Encodes a Messages request.

use super::model;
use crate::adaptation::Feature;
use crate::fields;
use crate::json::Fields;
use crate::request::{Adapted, AdaptedBlock, Features, File, RequestSpec, ToolChoice, ToolSpec};

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let has_tools = adapted.offers_tools;
    let chosen = features.choice(adapted);
    let mut body = fields! { "model": spec.model, "max_tokens": features.required_limit(), "stream": true };
    body.extend(features.temperature());
    body.extend(thinking(adapted.known_model, chosen, features));
    if features.want(Feature::Cache, caches(adapted.known_model)) {
        body.extend(cache_control());
    }
    if let Some(system) = spec.system {
        body.extend(fields! { "system": system });
    }
    if !adapted.tools.is_empty() {
        body.extend(fields! { "tools": tools(&adapted.tools, features.want(Feature::EagerInput, has_tools)) });
        if !has_tools {
            body.extend(fields! { "tool_choice": fields! { "type": "none" } });
        } else if *chosen != ToolChoice::Auto || !spec.parallel {
            body.extend(fields! { "tool_choice": choice(chosen, spec.parallel) });
        }
    }
    body.extend(fields! { "messages": adapted.by_role(block) });
    body
}

/// Thinking cannot be combined with a forced call, and its text is withheld unless asked for.
pub fn thinking(model: &str, choice: &ToolChoice, features: &mut Features) -> Fields {
    let mut members = Fields::new();
    if model::is_at_least(model, (4, 6)) || !model.contains("claude") {
        if features.want(Feature::Thinking, *choice == ToolChoice::Auto && model.contains("claude")) {
            members.extend(fields! { "thinking": fields! { "type": "adaptive", "display": "summarized" } });
        }
        if let Some(effort) = features.effort() {
            members.extend(fields! { "output_config": fields! { "effort": effort } });
        }
    } else if *choice == ToolChoice::Auto
        && let Some(limit @ 2048..) = features.max_tokens
        && let Some(effort) = features.effort()
    {
        // Older models take a budget, of at least 1,024 tokens and less than the limit.
        let budget = (2048 << (2 * (effort as u32).min(2))).min(limit / 2);
        members.extend(fields! { "thinking": fields! { "type": "enabled", "budget_tokens": budget } });
    }
    members
}

pub fn caches(model: &str) -> bool {
    model::is_at_least(model, (4, 0))
}

pub fn cache_control() -> Fields {
    fields! { "cache_control": fields! { "type": "ephemeral" } }
}

fn file(File { about, base64 }: &File) -> Fields {
    let source = fields! { "type": "base64", "media_type": about.media_type, "data": base64 };
    if about.is_image() {
        fields! { "type": "image", "source": source }
    } else {
        fields! { "type": "document", "source": source, "title": about.name, "citations": fields! { "enabled": true } }
    }
}

/// Thinking is accepted only with its signature, even when its text is empty.
pub fn can_replay(entry: &AdaptedBlock) -> bool {
    !matches!(entry, AdaptedBlock::Thinking { signature: None, .. })
}

fn tools(tools: &[ToolSpec], eager: bool) -> Vec<Fields> {
    let encoded = tools.iter().map(|tool| {
        let mut encoded = tool.with_schema_as("input_schema");
        if eager {
            encoded.extend(fields! { "eager_input_streaming": true });
        }
        encoded
    });
    encoded.collect()
}

pub fn choice(choice: &ToolChoice, parallel: bool) -> Fields {
    let mut encoded = match choice {
        ToolChoice::Auto => fields! { "type": "auto" },
        ToolChoice::Any => fields! { "type": "any" },
        ToolChoice::Tool(name) => fields! { "type": "tool", "name": name },
    };
    if !parallel {
        encoded.extend(fields! { "disable_parallel_tool_use": true });
    }
    encoded
}

pub fn block(entry: &AdaptedBlock) -> Fields {
    let (mut block, own) = match entry {
        AdaptedBlock::Text { text, fields } => (fields! { "type": "text", "text": text }, *fields),
        AdaptedBlock::Thinking { text, signature, fields } => {
            (fields! { "type": "thinking", "thinking": text, "signature": signature }, Some(*fields))
        }
        AdaptedBlock::Call { id, name, input, fields, .. } => {
            (fields! { "type": "tool_use", "id": id, "name": name, "input": input }, *fields)
        }
        AdaptedBlock::Opaque { fields, .. } => (Fields::new(), Some(*fields)),
        AdaptedBlock::File(attached) => (file(attached), None),
        AdaptedBlock::Result { id, result, images } => {
            let mut block =
                fields! { "type": "tool_result", "tool_use_id": id, "content": result.text_or_placeholder() };
            if !images.is_empty() {
                let parts = [fields! { "type": "text", "text": result.text_or_placeholder() }]
                    .into_iter()
                    .chain(images.iter().map(file));
                block.extend(fields! { "content": parts.collect::<Vec<_>>() });
            }
            if result.is_error {
                block.extend(fields! { "is_error": true });
            }
            (block, None)
        }
    };
    block.extend(own.cloned().unwrap_or_default());
    block
}
