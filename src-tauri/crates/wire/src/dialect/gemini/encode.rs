//! Encodes a `streamGenerateContent` request.

use std::collections::HashMap;

use super::model;
use super::read::{SIGNATURE, signed};
use crate::abilities::Effort;
use crate::adaptation::Feature;
use crate::call_id::is_made_up;
use crate::fields;
use crate::json::{Fields, member};
use crate::request::{Adapted, AdaptedBlock, AdaptedMessage, Features, File, RequestSpec, ToolChoice};

/// What Gemini takes in place of a signature, for a call that another model made.
const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn encode(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let mut body = Fields::new();
    let config = generation_config(spec.model, features);
    if !config.is_empty() {
        body.extend(fields! { "generationConfig": config });
    }
    if let Some(system) = spec.system {
        body.extend(fields! { "systemInstruction": fields! { "parts": [fields! { "text": system }] } });
    }
    if !adapted.tools.is_empty() {
        let tools: Vec<_> = adapted.tools.iter().map(|tool| tool.with_schema_as("parametersJsonSchema")).collect();
        body.extend(fields! { "tools": [fields! { "functionDeclarations": tools }] });
        let config = calling_config(spec, adapted, features);
        if !config.is_empty() {
            body.extend(fields! { "toolConfig": fields! { "functionCallingConfig": config } });
        }
    }
    let has_signatures =
        adapted.messages.iter().flat_map(|message| &message.entries).any(|entry| own_signature(entry).is_some());
    let mut parts = PartWriter {
        keeps_signatures: features.want(Feature::Reasoning, has_signatures),
        needs_signature: model::is_third_or_later(spec.model),
        names: HashMap::new(),
    };
    let contents: Vec<_> = adapted.messages.iter().map(|message| parts.content(message)).collect();
    body.extend(fields! { "contents": contents });
    body
}

/// A thought's text is only a summary, so it goes back only for the sake of a signature on it.
pub fn can_replay(entry: &AdaptedBlock) -> bool {
    !matches!(entry, AdaptedBlock::Thinking { signature: None, .. })
}

fn generation_config(model: &str, features: &mut Features) -> Fields {
    let mut config = features.optional_limit(None).map_or_default(|limit| fields! { "maxOutputTokens": limit });
    config.extend(features.temperature());
    let mut thinking = Fields::new();
    if features.want(Feature::Thinking, model::thinks(model)) {
        thinking.extend(fields! { "includeThoughts": true });
    }
    if let Some(effort) = features.effort() {
        let (level, budget) = match effort {
            Effort::Low => ("LOW", 1024),
            Effort::Medium => ("MEDIUM", 8192),
            Effort::High | Effort::Xhigh | Effort::Max => ("HIGH", 24_576),
        };
        let has_levels = model::is_third_or_later(model);
        thinking.extend(if has_levels {
            fields! { "thinkingLevel": level }
        } else {
            fields! { "thinkingBudget": budget }
        });
    }
    if !thinking.is_empty() {
        config.extend(fields! { "thinkingConfig": thinking });
    }
    config
}

/// The API has no switch for parallel calls.
fn calling_config(spec: &RequestSpec, adapted: &Adapted, features: &mut Features) -> Fields {
    let mut config = match features.choice(adapted) {
        _ if !adapted.offers_tools => return fields! { "mode": "NONE" },
        ToolChoice::Auto => Fields::new(),
        ToolChoice::Any => fields! { "mode": "ANY" },
        ToolChoice::Tool(name) => fields! { "mode": "ANY", "allowedFunctionNames": [name] },
    };
    let is_vertex = spec.host.ends_with("aiplatform.googleapis.com");
    if features.want(Feature::EagerInput, is_vertex && model::is_third_or_later(spec.model)) {
        config.extend(fields! { "streamFunctionCallArguments": true });
    }
    config
}

/// That of a text or a call. History hands over a part's fields only where they came from.
fn own_signature(entry: &AdaptedBlock) -> Option<String> {
    match entry {
        AdaptedBlock::Text { fields, .. } | AdaptedBlock::Call { fields, .. } => member((*fields)?, SIGNATURE),
        _ => None,
    }
}

struct PartWriter<'a> {
    keeps_signatures: bool,
    /// On the first call of each reply.
    needs_signature: bool,
    /// The tool of each call so far, by id, since a result names it.
    names: HashMap<&'a str, &'a str>,
}

impl<'a> PartWriter<'a> {
    fn content(&mut self, message: &'a AdaptedMessage) -> Fields {
        let mut parts: Vec<_> = message.entries.iter().map(|entry| self.part(entry)).collect();
        if let Some(first) = parts.iter_mut().find(|part| part.contains_key("functionCall"))
            && self.needs_signature
            && !first.contains_key(SIGNATURE)
        {
            first.extend(signed(PLACEHOLDER_SIGNATURE));
        }
        fields! { "role": if message.by_user { "user" } else { "model" }, "parts": parts }
    }

    fn part(&mut self, entry: &'a AdaptedBlock) -> Fields {
        let mut part = match entry {
            AdaptedBlock::File(attached) => file(attached),
            AdaptedBlock::Text { text, .. } => fields! { "text": text },
            AdaptedBlock::Thinking { text, signature, .. } => {
                fields! { "text": text, "thought": true, "thoughtSignature": signature }
            }
            AdaptedBlock::Call { server: true, fields: Some(fields), .. } | AdaptedBlock::Opaque { fields, .. } => {
                (*fields).clone()
            }
            AdaptedBlock::Call { id, name, input, .. } => {
                self.names.insert(id, name);
                fields! { "functionCall": with_id(id, fields! { "name": name, "args": input }) }
            }
            AdaptedBlock::Result { id, result, images } => {
                let text = result.text_or_placeholder();
                let response = if result.is_error {
                    fields! { "error": text }
                } else {
                    fields! { "output": text }
                };
                let mut answer = fields! { "name": self.names.get(id.as_str()), "response": response };
                if !images.is_empty() {
                    answer.extend(fields! { "parts": images.iter().map(file).collect::<Vec<_>>() });
                }
                fields! { "functionResponse": with_id(id, answer) }
            }
        };
        match own_signature(entry) {
            Some(signature) if self.keeps_signatures => part.extend(signed(&signature)),
            Some(_) => drop(part.shift_remove(SIGNATURE)),
            None => {}
        }
        part
    }
}

fn with_id(id: &str, mut members: Fields) -> Fields {
    if !is_made_up(id) {
        members.extend(fields! { "id": id });
    }
    members
}

fn file(File { about, base64 }: &File) -> Fields {
    fields! { "inlineData": fields! { "mimeType": about.media_type, "data": base64 } }
}
