//! Encodes a Converse request.

use std::cell::Cell;

use crate::adaptation::Feature;
use crate::dialect::anthropic;
use crate::fields;
use crate::json::{Fields, Json};
use crate::request::{Adapted, AdaptedBlock, DEFAULT_MAX_TOKENS, Features, File, RequestSpec, ToolChoice, ToolSpec};

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let choice = features.choice(adapted);
    let model = adapted.known_model;
    let is_claude = model.contains("claude");
    let is_nova = model.contains("amazon.nova");
    let mut body = Fields::new();
    // Claude gets the same limit as in its other APIs, and its budget for thinking is a share of that.
    let limit = features.optional_limit(is_claude.then_some(DEFAULT_MAX_TOKENS));
    let mut inference = limit.map_or_default(|limit| fields! { "maxTokens": limit });
    inference.extend(features.temperature());
    if !inference.is_empty() {
        body.extend(fields! { "inferenceConfig": inference });
    }
    let mut own = anthropic::encode::thinking(model, choice, features);
    if let Some(config) = own.shift_remove("output_config") {
        body.insert("outputConfig".into(), config);
    }
    if let Some(system) = spec.system {
        body.extend(fields! { "system": [fields! { "text": system }] });
    }
    if !adapted.tools.is_empty() {
        let mut config = fields! { "tools": adapted.tools.iter().map(tool).collect::<Vec<_>>() };
        match choice {
            // Converse itself has no switch for parallel calls, and rejects a choice that is given twice.
            _ if is_claude && !spec.parallel => {
                own.extend(fields! { "tool_choice": anthropic::encode::choice(choice, false) })
            }
            ToolChoice::Auto => {}
            ToolChoice::Any => config.extend(fields! { "toolChoice": fields! { "any": Json::empty_object() } }),
            ToolChoice::Tool(name) => {
                config.extend(fields! { "toolChoice": fields! { "tool": fields! { "name": name } } })
            }
        }
        body.extend(fields! { "toolConfig": config });
        if features.want(Feature::EagerInput, is_claude) {
            own.extend(fields! { "anthropic_beta": ["fine-grained-tool-streaming-2025-05-14"] });
        }
    }
    if !own.is_empty() {
        body.extend(fields! { "additionalModelRequestFields": own });
    }
    // Nova rejects a cache point in a message that holds a result.
    let last = adapted.messages.last().map_or(&[][..], |message| &message.entries);
    let has_result = last.iter().any(|entry| matches!(entry, AdaptedBlock::Result { .. }));
    let caches = features.want(Feature::Cache, anthropic::encode::caches(model) || is_nova && !has_result);
    let add_cache_point = |content: &mut Vec<Fields>| {
        if caches {
            content.push(fields! { "cachePoint": fields! { "type": "default" } });
        }
    };
    let documents = Cell::new(0);
    let messages = adapted.by_role_ending(|entry| block(entry, &documents), add_cache_point);
    body.extend(fields! { "messages": messages });
    body
}

pub fn takes_images_in_results(model: &str) -> bool {
    model.contains("claude") || model.contains("amazon.nova")
}

pub fn can_replay(entry: &AdaptedBlock) -> bool {
    match entry {
        AdaptedBlock::Opaque { fields, reasoning } => *reasoning || fields.contains_key("toolUseId"),
        _ => anthropic::encode::can_replay(entry),
    }
}

fn tool(tool: &ToolSpec) -> Fields {
    fields! { "toolSpec": fields! { "name": tool.name, "description": tool.description, "inputSchema": fields! { "json": tool.schema } } }
}

/// A document's name must be unique in the request, and may hold little but letters and digits.
fn file(File { about, base64 }: &File, documents: &Cell<usize>) -> Fields {
    let format = about.media_type.rsplit('/').next();
    let source = fields! { "bytes": base64 };
    if about.is_image() {
        return fields! { "image": fields! { "format": format, "source": source } };
    }
    documents.set(documents.get() + 1);
    let words = about.name.split(|char: char| !char.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = format!("{:.100}-{}", words.collect::<Vec<_>>().join("-"), documents.get());
    fields! { "document": fields! { "format": format, "name": name, "source": source } }
}

fn block(entry: &AdaptedBlock, documents: &Cell<usize>) -> Fields {
    match entry {
        AdaptedBlock::File(attached) => file(attached, documents),
        AdaptedBlock::Text { text, .. } => fields! { "text": text },
        AdaptedBlock::Thinking { text, signature, .. } => {
            fields! { "reasoningContent": fields! { "reasoningText": fields! { "text": text, "signature": signature } } }
        }
        AdaptedBlock::Call { id, name, input, server, .. } => {
            let mut call = fields! { "toolUseId": id, "name": name, "input": input };
            if *server {
                call.extend(fields! { "type": "server_tool_use" });
            }
            fields! { "toolUse": call }
        }
        AdaptedBlock::Opaque { fields, reasoning: true } => fields! { "reasoningContent": fields },
        AdaptedBlock::Opaque { fields, .. } => fields! { "toolResult": fields },
        AdaptedBlock::Result { id, result, images } => {
            let parts = [fields! { "text": result.text_or_placeholder() }]
                .into_iter()
                .chain(images.iter().map(|image| file(image, documents)));
            let mut answer = fields! { "toolUseId": id, "content": parts.collect::<Vec<_>>() };
            if result.is_error {
                answer.extend(fields! { "status": "error" });
            }
            fields! { "toolResult": answer }
        }
    }
}
