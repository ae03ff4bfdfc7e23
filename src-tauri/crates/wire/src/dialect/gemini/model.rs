//! Gemini's models: where each is asked, what its id tells, and the list of them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::abilities::{Abilities, Effort, ListedModel};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub fn path(model: &str) -> String {
    let (collection, id) = match model.split_once('/') {
        Some((collection @ ("models" | "tunedModels"), id)) => (collection, id),
        _ => ("models", model),
    };
    format!("/{collection}/{}:streamGenerateContent?alt=sse", utf8_percent_encode(id, ESCAPED))
}

pub fn in_path(path: &str) -> Option<String> {
    let (resource, method) = path.split('?').next()?.rsplit_once(':')?;
    let (collection, id) = resource.rsplit_once('/')?;
    let is_model = collection.ends_with("/models") || collection.ends_with("/tunedModels");
    (is_model && (method.ends_with("Content") || method.ends_with("Tokens")))
        .then(|| percent_decode_str(id).decode_utf8_lossy().into_owned())
}

/// An alias such as `gemini-flash-latest` stands for the newest.
pub fn is_third_or_later(model: &str) -> bool {
    model.split_once("gemini-").is_some_and(|(_, rest)| !rest.starts_with("1.") && !rest.starts_with("2."))
}

pub fn thinks(model: &str) -> bool {
    let makes_media = model.contains("-image") || model.contains("-tts");
    (is_third_or_later(model) || model.contains("gemini-2.5")) && !makes_media
}

pub fn abilities(model: &str) -> Abilities {
    Abilities { efforts: thinks(model).then(|| Effort::USUAL.into()), ..Abilities::default() }
}

/// Leaves out the models that only embed, draw or speak live.
pub fn read_list(listing: &Value) -> Vec<ListedModel> {
    let answers = |entry: &&Value| {
        entry["supportedGenerationMethods"].as_array().is_none_or(|all| all.contains(&"generateContent".into()))
    };
    let listed = |entry: &Value| {
        let abilities = Abilities {
            context: entry["inputTokenLimit"].as_u64(),
            max_output: entry["outputTokenLimit"].as_u64().and_then(|most| most.try_into().ok()),
            ..Abilities::default()
        };
        Some(ListedModel { id: entry["name"].as_str()?.trim_prefix("models/").to_owned(), abilities })
    };
    listing["models"].as_array().into_iter().flatten().filter(answers).filter_map(listed).collect()
}
