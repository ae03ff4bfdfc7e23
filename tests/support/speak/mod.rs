//! Writes a reply as each provider would stream it, independently of Blockstop's own decoders.

mod anthropic;
mod bedrock;
mod gemini;
mod ollama;
mod openai;

use blockstop_wire::{Dialect, Json};
use serde_json::Value;

pub use bedrock::frame;

#[derive(Clone)]
pub struct Reply {
    blocks: Vec<Block>,
    /// In Anthropic's words.
    stop: &'static str,
}

#[derive(Clone)]
enum Block {
    Thinking {
        text: String,
        signature: String,
    },
    Text(String),
    Call {
        id: String,
        name: String,
        input: String,
    },
    /// A block, a delta or an item in the dialect's own words.
    Verbatim(Value),
}

pub struct Spoken {
    pub content_type: &'static str,
    pub events: Vec<Vec<u8>>,
    /// The position of the event that carries the stop reason.
    pub stop: usize,
}

impl Reply {
    pub fn new() -> Self {
        Self { blocks: Vec::new(), stop: "end_turn" }
    }

    pub fn text(text: &str) -> Self {
        Self::new().says(text)
    }

    pub fn says(self, text: &str) -> Self {
        self.with(Block::Text(text.into()))
    }

    pub fn thinks(self, text: &str, signature: &str) -> Self {
        self.with(Block::Thinking { text: text.into(), signature: signature.into() })
    }

    pub fn calls(self, name: &str, input: impl ToString) -> Self {
        let id = format!("call_{}", self.blocks.len());
        self.calls_as(&id, name, input)
    }

    pub fn calls_as(self, id: &str, name: &str, input: impl ToString) -> Self {
        self.with(Block::Call { id: id.into(), name: name.into(), input: input.to_string() }).stops("tool_use")
    }

    pub fn reads(self, path: &str) -> Self {
        self.calls("read_file", serde_json::json!({ "path": path }))
    }

    pub fn writes(self, path: &str, content: &str) -> Self {
        self.calls("write_file", serde_json::json!({ "path": path, "content": content }))
    }

    pub fn holds(self, block: Value) -> Self {
        self.with(Block::Verbatim(block))
    }

    pub fn stops(self, stop: &'static str) -> Self {
        Self { stop, ..self }
    }

    pub fn speak(&self, dialect: Dialect) -> Spoken {
        match dialect {
            Dialect::Anthropic => anthropic::speak(self),
            Dialect::BedrockInvoke => bedrock::invoke(self),
            Dialect::BedrockConverse => bedrock::converse(self),
            Dialect::OpenaiChat => openai::chat(self),
            Dialect::OpenaiResponses => openai::responses(self),
            Dialect::Gemini => gemini::speak(self),
            Dialect::Ollama => ollama::speak(self),
        }
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl Spoken {
    pub fn bytes(&self) -> Vec<u8> {
        self.events.concat()
    }

    /// The offset just before the stop reason.
    pub fn before_stop(&self) -> usize {
        self.events[..self.stop].concat().len()
    }

    pub fn after_stop(&self) -> usize {
        self.before_stop() + self.events[self.stop].len()
    }

    /// The offset just after the first event that holds `text`.
    pub fn after(&self, text: &str) -> usize {
        let position = self.events.iter().position(|event| String::from_utf8_lossy(event).contains(text)).unwrap();
        self.events[..=position].concat().len()
    }
}

/// Whether an input travels as a string of its own, whose bytes may be anything. Elsewhere the server parses it first.
pub fn has_raw_inputs(dialect: &Dialect) -> bool {
    !matches!(dialect, Dialect::Gemini | Dialect::Ollama)
}

/// An input as a value inside an event. One that is no JSON can only go as a string, as a gateway would pass it on.
fn carried(input: &str) -> Json {
    let input = if input.is_empty() { "{}" } else { input };
    Json::parse(input).map_or_else(|_| Json::of(input), |input| input.on_one_line().into_owned())
}

/// Pieces of twelve characters.
fn fragments(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(12).map(String::from_iter).collect()
}

fn named_event(event: &Value) -> Vec<u8> {
    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()).into_bytes()
}
