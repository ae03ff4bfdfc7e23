//! The system prompt and the tool definitions of a request, and whether some other text quotes them.

use std::collections::HashSet;

use blockstop_wire::read_request::SentRequest;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::without_reminders;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::demo::replace::without_escapes;

/// A run of this many letters and digits is a quote, and no coincidence.
const PHRASE_BYTES: usize = 24;
/// A phrase is noted at every so many bytes, so a quote is found once it is that much longer than one.
const PHRASE_STEP: usize = 4;
/// A text that is shorter than a phrase is looked for whole, from this length on.
const SHORTEST_BYTES: usize = 12;

/// Which parts of a request's setup the user has asked to include.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
pub struct SetupChoice {
    pub system_prompt: bool,
    pub tools: bool,
}

/// The system prompt, or one tool's definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
pub struct SetupPart {
    pub label: String,
    pub text: String,
}

/// The parts that were asked for.
pub fn chosen_parts(request: &SentRequest, choice: SetupChoice) -> Vec<SetupPart> {
    let mut parts = Vec::new();
    let texts: Vec<_> = request.history.opening_system().filter(|_| choice.system_prompt).collect();
    if !texts.is_empty() {
        let text = without_reminders(&texts.join("\n\n")).0.into_owned();
        parts.push(SetupPart { label: "System prompt".into(), text });
    }
    for tool in request.settings.tools.iter().flatten().filter(|_| choice.tools) {
        let read = serde_json::from_str::<serde_json::Value>(tool.raw.get()).unwrap_or_default();
        // The whole definition could hold the address of an MCP server, or its token.
        let schema = tool.schema.and_then(|schema| serde_json::from_str::<serde_json::Value>(schema.get()).ok());
        let kind = read["type"].as_str().filter(|_| tool.description.is_none() && schema.is_none());
        let said = [
            kind.map(String::from),
            tool.description.as_deref().map(String::from),
            schema.map(|schema| format!("{schema:#}")),
        ];
        let text = said.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        parts.push(SetupPart { label: format!("Tool {}", tool.name), text });
    }
    parts
}

/// The wording of what was not asked for. A server's error may repeat it, in any escapes.
#[derive(Default)]
pub struct WithheldPhrases {
    phrases: HashSet<[u8; PHRASE_BYTES]>,
    short: Vec<String>,
}

impl WithheldPhrases {
    /// A model's input rightly has its schema's words, so they are withheld only where the server has refused.
    pub fn of(request: &SentRequest, reply: &Reply, choice: SetupChoice) -> Self {
        let mut withheld = Self::default();
        if let Some(text) = request.history.system_prompt().filter(|_| !choice.system_prompt) {
            withheld.add(&text);
        }
        for tool in request.settings.tools.iter().flatten().filter(|_| !choice.tools) {
            let schema = tool.schema.filter(|_| reply.error.is_some()).map(|schema| schema.get());
            tool.description.as_deref().into_iter().chain(schema).for_each(|text| withheld.add(text));
        }
        withheld
    }

    pub fn add(&mut self, text: &str) {
        let letters = letters_of(text);
        self.phrases.extend(letters.as_bytes().array_windows().step_by(PHRASE_STEP));
        if (SHORTEST_BYTES..PHRASE_BYTES).contains(&letters.len()) {
            self.short.push(letters);
        }
    }

    pub fn are_in(&self, text: &str) -> bool {
        let letters = letters_of(text);
        letters.as_bytes().array_windows().any(|phrase: &[u8; PHRASE_BYTES]| self.phrases.contains(phrase))
            || self.short.iter().any(|short| letters.contains(short))
    }
}

fn letters_of(text: &str) -> String {
    without_escapes(text).chars().filter(|char| char.is_alphanumeric()).collect()
}
