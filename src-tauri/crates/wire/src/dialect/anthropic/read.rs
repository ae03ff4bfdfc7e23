//! Reads a Messages request back.

use super::offered;
use crate::dialect::api::RequestReader;
use crate::dialect::content::{blocks, role};
use crate::object::{Object, RawJson};
use crate::request::{
    FileSource, SentAttachment, SentBlock, SentContent, SentHistory, SentMessage, SentSettings, ToolChoice, ToolPolicy,
};

pub const READER: RequestReader = RequestReader {
    history_key: "messages",
    is_request: |body| body.has("messages"),
    own_keys: &["max_tokens", "system", "stop_sequences", "output_config", "cache_control"],
    has_own_tools: |body| body.objects("tools").any(|tool| tool.has("input_schema")),
    is_own_item,
    settings,
    history,
};

fn is_own_item(block: &Object) -> bool {
    match block.text("type").as_deref() {
        Some("image" | "document") => block.has("source"),
        Some("thinking") => block.has("signature"),
        Some(kind) => kind.ends_with("tool_use") || kind.ends_with("tool_result") || kind == "redacted_thinking",
        None => false,
    }
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    // A thread's later requests repeat neither its messages nor its tools.
    let continues = body.object("thread").and_then(|thread| thread.string("previous_message_id"));
    SentSettings {
        model: body.string("model"),
        max_tokens: body.read("max_tokens"),
        tools: offered::tools(body),
        has_unlisted_tools: offered::has_toolset(body) || continues.is_some(),
        tool_policy: tool_policy(body),
        continues,
        ..SentSettings::default()
    }
}

pub fn tool_policy(body: &Object) -> ToolPolicy {
    let sent = body.object("tool_choice").unwrap_or_default();
    let choice = match sent.text("type").as_deref() {
        Some("none") => return ToolPolicy::Forbidden,
        Some("any") => ToolChoice::Any,
        _ => sent.string("name").map_or_default(ToolChoice::Tool),
    };
    ToolPolicy::Allowed { choice, parallel: sent.read("disable_parallel_tool_use") != Some(true) }
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    let message = |raw| {
        let sent = Object::of(raw);
        SentMessage { role: role(&sent), blocks: blocks(sent.raw("content"), block), raw }
    };
    SentHistory { system: blocks(body.raw("system"), block), messages: body.items("messages").map(message).collect() }
}

fn block(raw: RawJson<'_>) -> SentBlock<'_> {
    let block = Object::of(raw);
    let label = block.string("type").unwrap_or_default();
    // A cache breakpoint belongs to one request, and is not replayed with its block.
    let (content, fields) = match label.as_str() {
        "tool_result" => {
            let id = block.string("tool_use_id");
            let parts = blocks(block.raw("content"), result_part);
            let is_error = Some(block.read("is_error") == Some(true));
            return SentBlock::new(SentContent::Result { id, parts, is_error }, raw);
        }
        "image" | "document" if let Some(file) = file(&block) => return SentBlock::new(file, raw),
        "text" => {
            (SentContent::Text(block.text("text").unwrap_or_default()), block.fields_except(&["text", "cache_control"]))
        }
        "thinking" => {
            let text = block.text("thinking").unwrap_or_default();
            let signature = block.string("signature");
            (SentContent::Thinking { text, signature }, block.fields_except(&["thinking", "signature"]))
        }
        kind if kind.ends_with("tool_use") => {
            let call = SentContent::Call {
                id: block.string("id"),
                name: block.string("name").unwrap_or_default(),
                server: kind != "tool_use",
                input: block.raw("input").map_or("", RawJson::get).into(),
            };
            (call, block.fields_except(&["id", "name", "input", "cache_control"]))
        }
        _ => {
            let answers = block.string("tool_use_id");
            let reasoning = label == "redacted_thinking";
            (SentContent::Opaque { label, answers, reasoning }, block.fields_except(&["cache_control"]))
        }
    };
    SentBlock { content, fields, raw }
}

/// Apart from [`block`], so that results nested in results cannot exhaust the stack.
fn result_part(raw: RawJson<'_>) -> SentBlock<'_> {
    let part = Object::of(raw);
    let content = part.text("text").map(SentContent::Text).or_else(|| file(&part));
    SentBlock::new(content.unwrap_or_else(|| SentContent::opaque(part.string("type").unwrap_or_default())), raw)
}

fn file<'a>(block: &Object<'a>) -> Option<SentContent<'a>> {
    let source = block.object("source")?;
    let source = if source.is("type", "base64") {
        FileSource::Inline { media_type: source.string("media_type")?, base64: source.text("data")? }
    } else {
        FileSource::Reference(source.string("url").or_else(|| source.string("file_id"))?)
    };
    Some(SentContent::File(SentAttachment { name: block.string("title"), source }))
}
