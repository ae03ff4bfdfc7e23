//! Reads a Chat Completions request back.

use crate::dialect::api::RequestReader;
use crate::dialect::content::{blocks, role};
use crate::dialect::openai;
use crate::fields;
use crate::object::{Object, RawJson};
use crate::request::{Role, SentBlock, SentContent, SentHistory, SentMessage, SentSettings};

pub const READER: RequestReader = RequestReader {
    history_key: "messages",
    is_request: |body| body.has("messages"),
    own_keys: &[
        "max_tokens",
        "max_completion_tokens",
        "stream_options",
        "reasoning_effort",
        "response_format",
        "parallel_tool_calls",
        "functions",
        "stop",
        "n",
    ],
    has_own_tools: |body| {
        body.objects("tools").any(|tool| tool.has("function") || tool.has("custom") || tool.has("parameters"))
    },
    is_own_item,
    settings,
    history,
};

fn is_own_item(item: &Object) -> bool {
    const KEYS: [&str; 7] =
        ["tool_calls", "function_call", "tool_call_id", "reasoning_content", "reasoning_details", "image_url", "file"];
    KEYS.iter().any(|key| item.has(key)) && !crate::dialect::ollama::read::has_own_call(item)
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    let max_tokens = body.read("max_completion_tokens").or_else(|| body.read("max_tokens"));
    SentSettings { max_tokens, ..openai::read_settings(body) }
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    SentHistory { system: Vec::new(), messages: body.items("messages").map(message).collect() }
}

fn message(raw: RawJson<'_>) -> SentMessage<'_> {
    let message = Object::of(raw);
    let role = role(&message);
    let content = blocks(message.raw("content"), part);
    if role == Role::Tool || message.has("tool_call_id") {
        let result = SentContent::Result { id: message.string("tool_call_id"), parts: content, is_error: None };
        return SentMessage { role, blocks: vec![SentBlock::new(result, raw)], raw };
    }
    let mut blocks = Vec::from_iter(thinking(&message));
    blocks.extend(content);
    blocks.extend(message.items("tool_calls").map(call));
    if let Some(legacy) = message.raw("function_call") {
        blocks.push(SentBlock::new(openai::read_call(None, &Object::of(legacy)), legacy));
    }
    SentMessage { role, blocks, raw }
}

fn thinking<'a>(message: &Object<'a>) -> Option<SentBlock<'a>> {
    let key = ["reasoning_content", "reasoning"].into_iter().find(|key| message.has(key));
    let text = key.and_then(|key| message.text(key)).unwrap_or_default();
    let mut fields = message.fields(|key| key == "reasoning_details");
    // DeepSeek wants the member even when there was no reasoning.
    if text.is_empty() && !message.has("reasoning_details") {
        return None;
    }
    if key == Some("reasoning_content") {
        fields.extend(fields! { "came_as": "reasoning_content" });
    }
    let raw = message.raw(key.unwrap_or("reasoning_details"))?;
    Some(SentBlock { content: SentContent::Thinking { text, signature: None }, fields, raw })
}

fn call(raw: RawJson<'_>) -> SentBlock<'_> {
    let call = Object::of(raw);
    let mut fields = call.fields(|key| key == "extra_content");
    let content = if let Some(custom) = call.object("custom") {
        fields.extend(fields! { "type": "custom" });
        openai::read_custom_call(call.string("id"), &custom)
    } else if let Some(function) = call.object("function") {
        openai::read_call(call.string("id"), &function)
    } else {
        SentContent::opaque(call.string("type").unwrap_or_default())
    };
    SentBlock { content, fields, raw }
}

fn part(raw: RawJson<'_>) -> SentBlock<'_> {
    let part = Object::of(raw);
    let content = if let Some(text) = part.text("text") {
        Some(SentContent::Text(text))
    } else if let Some(file) = part.object("file") {
        openai::read_file(&file, "file_data")
    } else if let Some(image) = part.object("image_url") {
        openai::read_file(&image, "url")
    } else {
        openai::read_file(&part, "image_url")
    };
    SentBlock::new(content.unwrap_or_else(|| SentContent::opaque(part.string("type").unwrap_or_default())), raw)
}
