//! Strict checks of a request against what each API rejects, written from the APIs' rules and not
//! from Blockstop's encoders.

mod anthropic;
mod bedrock;
mod gemini;
mod ollama;
mod openai;
mod schema;

use blockstop_wire::Dialect;
use serde_json::Value;

pub type Checked = Result<(), &'static str>;

pub fn check(dialect: Dialect, body: &Value) -> Checked {
    schema::check_tools(body)?;
    match dialect {
        Dialect::Anthropic => anthropic::check(body),
        Dialect::BedrockInvoke => bedrock::invoke(body),
        Dialect::BedrockConverse => bedrock::converse(body),
        Dialect::OpenaiChat => openai::chat(body),
        Dialect::OpenaiResponses => openai::responses(body),
        Dialect::Gemini => gemini::check(body),
        Dialect::Ollama => ollama::check(body),
    }
}

fn require(holds: bool, broken: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(broken) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_said(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

fn is_name(value: &Value) -> bool {
    let legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    value.as_str().is_some_and(|name| (1..=64).contains(&name.len()) && name.bytes().all(legal))
}
