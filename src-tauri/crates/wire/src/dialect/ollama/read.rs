//! Reads an Ollama request back. It is much like one for Chat Completions, but arguments are objects and ids optional.

use crate::dialect::api::RequestReader;
use crate::dialect::content::{blocks, role};
use crate::dialect::openai;
use crate::dialect::pairing::Pairing;
use crate::object::{Object, RawJson, text};
use crate::request::{
    FileSource, Role, SentAttachment, SentBlock, SentContent, SentHistory, SentMessage, SentSettings,
};

const OWN_KEYS: [&str; 5] = ["options", "think", "keep_alive", "format", "raw"];

pub const READER: RequestReader = RequestReader {
    history_key: "messages",
    is_request: |body| body.has("messages") || is_for_generate(body),
    own_keys: &OWN_KEYS,
    has_own_tools: |body| body.objects("tools").any(|tool| tool.has("function")),
    is_own_item,
    settings,
    history,
};

/// Many other APIs take a model and a prompt.
fn is_for_generate(body: &Object) -> bool {
    body.has("model") && body.text("prompt").is_some() && OWN_KEYS[..3].iter().any(|key| body.has(key))
}

fn is_own_item(item: &Object) -> bool {
    let has_images = item.items("images").next().and_then(text).is_some();
    has_images || item.has("tool_name") || item.has("tool_call_id") || item.has("tool_calls")
}

/// Whether a message has a call that no client of Chat Completions would send.
pub fn has_own_call(message: &Object) -> bool {
    message.objects("tool_calls").any(|call| !call.has("type") && has_object_input(&call))
}

fn has_object_input(call: &Object) -> bool {
    call.object("function").is_some_and(|function| function.object("arguments").is_some())
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    // A negative number is no limit.
    let max_tokens = body.object("options").and_then(|options| options.read("num_predict")).filter(|limit| *limit > 0);
    SentSettings { max_tokens, ..openai::read_settings(body) }
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    if let Some(raw) = body.raw("prompt").filter(|_| !body.has("messages")) {
        let blocks = images(body).chain(content(Some(raw))).collect();
        return SentHistory {
            system: content(body.raw("system")),
            messages: vec![SentMessage { role: Role::User, blocks, raw }],
        };
    }
    let mut pairing = Pairing::default();
    SentHistory { system: Vec::new(), messages: body.items("messages").map(|raw| message(raw, &mut pairing)).collect() }
}

fn message<'a>(raw: RawJson<'a>, pairing: &mut Pairing) -> SentMessage<'a> {
    let message = Object::of(raw);
    let role = role(&message);
    pairing.begin_message(role);
    let said = images(&message).chain(content(message.raw("content")));
    if role == Role::Tool {
        let name = message.text("tool_name").filter(|name| pairing.has_call_to(name));
        let id = Some(pairing.result(message.string("tool_call_id"), name.as_deref()));
        let result = SentContent::Result { id, parts: said.collect(), is_error: None };
        return SentMessage { role, blocks: vec![SentBlock::new(result, raw)], raw };
    }
    let thinking = message.raw("thinking").and_then(|raw| {
        let text = text(raw).filter(|text| !text.is_empty())?;
        Some(SentBlock::new(SentContent::Thinking { text, signature: None }, raw))
    });
    // Ollama's own clients send `""` beside calls and images.
    let mut blocks: Vec<_> = thinking.into_iter().chain(said.filter(|block| block.text() != Some(""))).collect();
    for raw in message.items("tool_calls") {
        let call = Object::of(raw);
        let function = call.object("function").unwrap_or_default();
        let id = pairing.call(call.string("id"), &function.text("name").unwrap_or_default());
        blocks.push(SentBlock::new(openai::read_call(Some(id), &function), raw));
    }
    SentMessage { role, blocks, raw }
}

fn content(raw: Option<RawJson<'_>>) -> Vec<SentBlock<'_>> {
    blocks(raw, |raw| SentBlock::new(SentContent::opaque(Object::of(raw).string("type").unwrap_or_default()), raw))
}

/// They come with no type, which their first bytes tell.
fn images<'a>(message: &Object<'a>) -> impl Iterator<Item = SentBlock<'a>> + use<'a> {
    message.items("images").filter_map(|raw| {
        let base64 = text(raw)?;
        let starts = [("/9j/", "jpeg"), ("R0lG", "gif"), ("UklG", "webp")];
        let format =
            starts.into_iter().find(|(start, _)| base64.starts_with(start)).map_or("png", |(_, format)| format);
        let source = FileSource::Inline { media_type: format!("image/{format}"), base64 };
        Some(SentBlock::new(SentContent::File(SentAttachment { name: None, source }), raw))
    })
}
