//! Reads a Converse request back. Each block is an object whose one key says what it is.

use crate::dialect::anthropic;
use crate::dialect::api::RequestReader;
use crate::dialect::content::{blocks, role};
use crate::media::{PDF, TEXT};
use crate::object::{Object, RawJson};
use crate::request::{
    FileSource, Role, SentAttachment, SentBlock, SentContent, SentHistory, SentMessage, SentSettings, SentTool,
    ToolChoice, ToolPolicy,
};

pub const READER: RequestReader = RequestReader {
    history_key: "messages",
    is_request: |body| body.has("messages"),
    own_keys: &["system", "inferenceConfig", "toolConfig", "outputConfig", "additionalModelRequestFields"],
    has_own_tools: |body| body.has("toolConfig"),
    is_own_item,
    settings,
    history,
};

fn is_own_item(block: &Object) -> bool {
    const KINDS: [&str; 6] = ["text", "image", "document", "toolUse", "toolResult", "reasoningContent"];
    !block.has("type") && KINDS.iter().any(|kind| block.has(kind))
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    let config = body.object("toolConfig").unwrap_or_default();
    let chosen = config.object("toolChoice").unwrap_or_default();
    let tool_policy = match chosen.object("tool").and_then(|tool| tool.string("name")) {
        Some(name) => ToolPolicy::Allowed { choice: ToolChoice::Tool(name), parallel: true },
        None if chosen.has("any") => ToolPolicy::Allowed { choice: ToolChoice::Any, parallel: true },
        // Claude also takes the choice in its own words, which is the only way to turn parallel calls off.
        None => anthropic::read::tool_policy(&body.object("additionalModelRequestFields").unwrap_or_default()),
    };
    SentSettings {
        // Only the arguments of an SDK's call have it. On the wire it is in the path.
        model: body.string("modelId"),
        // Nova's own format, which InvokeModel takes, also has the second name.
        max_tokens: body
            .object("inferenceConfig")
            .and_then(|config| config.read("maxTokens").or_else(|| config.read("max_new_tokens"))),
        tools: config.list("tools").map(|tools| tools.filter_map(tool).collect()),
        has_unlisted_tools: false,
        tool_policy,
        continues: None,
        ..SentSettings::default()
    }
}

fn tool(raw: RawJson<'_>) -> Option<SentTool<'_>> {
    let tool = Object::of(raw).object("toolSpec")?;
    let schema = tool.object("inputSchema").and_then(|schema| schema.raw("json"));
    Some(SentTool { name: tool.string("name")?, description: tool.text("description"), schema, raw })
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    let content = |content, role| {
        let mut blocks = blocks(content, |raw| block(raw, role));
        // A cache point belongs to one request, and is no content.
        blocks.retain(|block| !matches!(&block.content, SentContent::Opaque { label, .. } if label == "cachePoint"));
        blocks
    };
    let message = |raw| {
        let sent = Object::of(raw);
        SentMessage { role: role(&sent), blocks: content(sent.raw("content"), role(&sent)), raw }
    };
    SentHistory {
        system: content(body.raw("system"), Role::System),
        messages: body.items("messages").map(message).collect(),
    }
}

fn block(raw: RawJson<'_>, role: Role) -> SentBlock<'_> {
    let block = Object::of(raw);
    if let Some(call) = block.object("toolUse") {
        let content = SentContent::Call {
            id: call.string("toolUseId"),
            name: call.string("name").unwrap_or_default(),
            server: call.is("type", "server_tool_use"),
            input: call.raw("input").map_or("", RawJson::get).into(),
        };
        SentBlock::new(content, raw)
    } else if let Some(result) = block.object("toolResult") {
        let id = result.string("toolUseId");
        // The result of a call that the provider ran is part of its reply.
        if role == Role::Assistant {
            let content = SentContent::Opaque { label: "toolResult".into(), answers: id, reasoning: false };
            return SentBlock { content, fields: result.fields_except(&[]), raw };
        }
        let parts = blocks(result.raw("content"), |raw| SentBlock::new(text_or_file(&Object::of(raw)), raw));
        SentBlock::new(SentContent::Result { id, parts, is_error: Some(result.is("status", "error")) }, raw)
    } else if let Some(reasoning) = block.object("reasoningContent") {
        let Some(thinking) = reasoning.object("reasoningText") else {
            let content = SentContent::Opaque { label: "redactedContent".into(), answers: None, reasoning: true };
            return SentBlock { content, fields: reasoning.fields_except(&[]), raw };
        };
        let text = thinking.text("text").unwrap_or_default();
        let signature = thinking.string("signature");
        SentBlock::new(SentContent::Thinking { text, signature }, raw)
    } else {
        SentBlock::new(text_or_file(&block), raw)
    }
}

fn text_or_file<'a>(block: &Object<'a>) -> SentContent<'a> {
    let content = block.text("text").map(SentContent::Text).or_else(|| file(block));
    content.unwrap_or_else(|| SentContent::opaque(block.first_key().unwrap_or_default()))
}

fn file<'a>(block: &Object<'a>) -> Option<SentContent<'a>> {
    let file = block.object("image").or_else(|| block.object("document"))?;
    let media_type = match file.text("format")?.as_ref() {
        format if block.has("image") => format!("image/{format}"),
        "pdf" => PDF.into(),
        "txt" | "md" | "csv" | "html" => TEXT.into(),
        _ => "application/octet-stream".into(),
    };
    let source = file.object("source")?;
    let source = match source.text("bytes") {
        Some(base64) => FileSource::Inline { media_type, base64 },
        None => FileSource::Reference(source.object("s3Location")?.string("uri")?),
    };
    Some(SentContent::File(SentAttachment { name: file.string("name"), source }))
}
