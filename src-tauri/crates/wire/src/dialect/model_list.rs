//! The list of models that Anthropic and OpenAI both serve as `{"data": [{"id"}]}`. A gateway gives the same list
//! whichever of the two it is spoken to in, so every server's members are read.

use serde_json::Value;

use crate::abilities::{Abilities, Effort, ListedModel};

pub fn read(listing: &Value) -> Vec<ListedModel> {
    let entries = listing["data"].as_array().into_iter().flatten();
    entries
        .filter_map(|entry| Some(ListedModel { id: entry["id"].as_str()?.to_owned(), abilities: abilities(entry) }))
        .collect()
}

/// In the words of Anthropic, OpenRouter, Groq, Mistral or vLLM.
fn abilities(entry: &Value) -> Abilities {
    let number =
        |paths: &[&str]| paths.iter().find_map(|path| entry.pointer(path)?.as_u64()).filter(|number| *number > 0);
    let supported = |name: &str| entry["capabilities"][name]["supported"].as_bool();
    let lists = |path: &str, word: &str| Some(entry.pointer(path)?.as_array()?.iter().any(|item| item == word));
    let is_offered = |effort: &Effort| {
        let level = serde_json::to_value(effort)
            .ok()
            .and_then(|name| entry["capabilities"]["effort"][name.as_str()?]["supported"].as_bool());
        level.unwrap_or(Effort::USUAL.contains(effort))
    };
    let has_effort = supported("effort").or_else(|| lists("/supported_parameters", "reasoning")).filter(|has| *has);
    Abilities {
        efforts: has_effort.map(|_| Effort::ALL.into_iter().filter(is_offered).collect()),
        context: number(&[
            "/max_input_tokens",
            "/context_length",
            "/context_window",
            "/max_context_length",
            "/max_model_len",
        ]),
        max_output: number(&["/max_tokens", "/top_provider/max_completion_tokens", "/max_completion_tokens"])
            .and_then(|most| most.try_into().ok()),
        images: supported("image_input").or_else(|| lists("/architecture/input_modalities", "image")),
        pdfs: supported("pdf_input"),
        refuses_temperature: lists("/supported_parameters", "temperature") == Some(false),
    }
}
