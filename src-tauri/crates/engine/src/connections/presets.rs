//! Starting points for a new connection.

use blockstop_wire::Dialect::{
    self, Anthropic, BedrockConverse, BedrockInvoke, Gemini, Ollama, OpenaiChat, OpenaiResponses,
};

use super::form::ConnectionForm;

/// A preset with no URL is its dialect's own vendor. The others have no model, since their servers list them.
const PRESETS: [(&str, Dialect, Option<&str>); 18] = [
    ("Anthropic", Anthropic, None),
    ("OpenAI", OpenaiResponses, None),
    ("Bedrock", BedrockConverse, None),
    ("Bedrock (InvokeModel)", BedrockInvoke, None),
    ("Gemini", Gemini, None),
    ("Azure OpenAI", OpenaiResponses, Some("https://YOUR-RESOURCE.openai.azure.com/openai/v1")),
    ("DeepSeek", OpenaiChat, Some("https://api.deepseek.com")),
    ("Gemini (OpenAI-compatible)", OpenaiChat, Some("https://generativelanguage.googleapis.com/v1beta/openai")),
    ("Groq", OpenaiChat, Some("https://api.groq.com/openai/v1")),
    ("Mistral", OpenaiChat, Some("https://api.mistral.ai/v1")),
    ("OpenRouter", OpenaiChat, Some("https://openrouter.ai/api/v1")),
    ("Ollama Cloud", Ollama, Some("https://ollama.com")),
    ("Vertex AI", Gemini, Some("https://aiplatform.googleapis.com/v1/publishers/google")),
    ("llama.cpp", OpenaiChat, Some("http://127.0.0.1:8080/v1")),
    ("LM Studio", OpenaiChat, Some("http://127.0.0.1:1234/v1")),
    ("Ollama", Ollama, Some("http://127.0.0.1:11434")),
    ("Ollama (OpenAI-compatible)", OpenaiChat, Some("http://127.0.0.1:11434/v1")),
    ("vLLM", OpenaiChat, Some("http://127.0.0.1:8000/v1")),
];

/// Whether a host is still as a preset has it, with a part for the user to replace.
pub fn is_unfilled(host: &str) -> bool {
    host.contains("//your-resource.")
}

pub fn forms() -> Vec<ConnectionForm> {
    let form = |(name, dialect, url): (&str, Dialect, Option<&str>)| ConnectionForm {
        name: name.into(),
        base_url: url.unwrap_or(dialect.vendor().base_url).into(),
        model: if url.is_none() { dialect.vendor().model } else { "" }.into(),
        ..ConnectionForm::blank(dialect)
    };
    PRESETS.map(form).into()
}
