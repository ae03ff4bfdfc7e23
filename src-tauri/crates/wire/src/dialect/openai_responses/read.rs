//! Reads a Responses request back. Each item of its input counts as one message.

use std::collections::HashSet;

use super::call_kind::{self, CallKind};
use super::offered;
use crate::dialect::api::RequestReader;
use crate::dialect::content::{blocks, role};
use crate::dialect::openai;
use crate::json::without_nulls;
use crate::object::{Object, RawJson};
use crate::request::{Role, SentBlock, SentContent, SentHistory, SentMessage, SentSettings};

pub const READER: RequestReader = RequestReader {
    history_key: "input",
    is_request,
    own_keys: &["instructions", "max_output_tokens", "previous_response_id"],
    has_own_tools: |body| body.objects("tools").any(|tool| tool.has("parameters")),
    is_own_item: |item| item.has("call_id"),
    settings,
    history,
};

/// Plenty of other JSON has an `input`.
fn is_request(body: &Object) -> bool {
    let starts_with_item = || body.objects("input").next().is_some_and(|item| item.has("role") || item.has("call_id"));
    body.has("previous_response_id") || body.has("input") && (body.has("model") || starts_with_item())
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    let shared = openai::read_settings(body);
    SentSettings {
        tools: offered::tools(body, shared.tools),
        has_unlisted_tools: offered::has_stored_tools(body),
        max_tokens: body.read("max_output_tokens"),
        continues: body.string("previous_response_id"),
        is_warm_up: body.read("generate") == Some(false)
            || body.object("prompt_cache_options").is_some_and(|options| options.read("prewarm") == Some(true)),
        ..shared
    }
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    let messages = match body.list("input") {
        Some(items) => with_hosted_results(items.map(item).collect()),
        None if let Some(raw) = body.raw("input") => {
            vec![SentMessage { role: Role::User, blocks: blocks(Some(raw), part), raw }]
        }
        None => Vec::new(),
    };
    SentHistory { system: blocks(body.raw("instructions"), part), messages }
}

fn item(raw: RawJson<'_>) -> SentMessage<'_> {
    let item = Object::of(raw);
    let label = item.string("type").unwrap_or_else(|| "message".into());
    let (role, block) = match label.as_str() {
        "message" => {
            let mut blocks = blocks(item.raw("content"), part);
            for block in &mut blocks {
                block.fields = item.fields(|key| key == "phase");
            }
            return SentMessage { role: role(&item), blocks, raw };
        }
        label if let Some(kind) = CallKind::named(label) => {
            (Role::Assistant, SentBlock { content: call(kind, &item), fields: item.fields(|key| kind.keeps(key)), raw })
        }
        label if let Some(kind) = label.strip_suffix("_output").and_then(CallKind::named) => {
            (Role::Tool, SentBlock::new(result(kind, &item), raw))
        }
        "reasoning" => {
            let parts = item.objects("summary").chain(item.objects("content"));
            let text = parts.filter_map(|part| part.text("text")).collect::<Vec<_>>().join("\n\n").into();
            let content = SentContent::Thinking { text, signature: item.string("encrypted_content") };
            (Role::Assistant, SentBlock { content, fields: item.fields_except(&["status"]), raw })
        }
        _ => {
            let role = match label.as_str() {
                "additional_tools" | "configuration_update" => Role::System,
                label if label.ends_with("_output") => Role::Tool,
                _ => Role::Assistant,
            };
            (role, SentBlock { content: SentContent::opaque(label), fields: item.fields_except(&[]), raw })
        }
    };
    SentMessage { role, blocks: vec![block], raw }
}

fn call<'a>(kind: CallKind, item: &Object<'a>) -> SentContent<'a> {
    let id = item.string("call_id");
    match kind.tool() {
        None if kind == CallKind::Custom => openai::read_custom_call(id, item),
        None => openai::read_call(id, item),
        Some(name) => SentContent::Call {
            id,
            name: name.into(),
            server: call_kind::is_hosted(item.read("environment")),
            input: item.raw(kind.input_key()).map_or_default(|input| without_nulls(input.get())).into(),
        },
    }
}

fn result<'a>(kind: CallKind, item: &Object<'a>) -> SentContent<'a> {
    // A local shell's output names its call in `id`.
    let id = item.string("call_id").or_else(|| item.string("id").filter(|_| kind == CallKind::LocalShell));
    let is_error = (kind == CallKind::ApplyPatch).then(|| item.is("status", "failed"));
    let parts = match kind {
        CallKind::Shell => item.items("output").flat_map(printed).collect(),
        _ => blocks(item.raw("output"), part),
    };
    SentContent::Result { id, parts, is_error }
}

/// What one command printed, and how it ended unless that was well.
fn printed(raw: RawJson<'_>) -> Vec<SentBlock<'_>> {
    let output = Object::of(raw);
    let outcome = output.object("outcome").unwrap_or_default();
    let ended = match outcome.read::<i64>("exit_code") {
        _ if outcome.is("type", "timeout") => Some("(timed out)".into()),
        None | Some(0) => None,
        Some(code) => Some(format!("(exit code {code})").into()),
    };
    let texts =
        [output.text("stdout"), output.text("stderr"), ended].into_iter().flatten().filter(|text| !text.is_empty());
    texts.map(|text| SentBlock::new(SentContent::Text(text), raw)).collect()
}

/// The output of a shell that the provider hosts is part of its reply, and no result of the client's.
fn with_hosted_results(mut messages: Vec<SentMessage<'_>>) -> Vec<SentMessage<'_>> {
    let mut hosted = HashSet::new();
    for message in &mut messages {
        let [block] = message.blocks.as_mut_slice() else { continue };
        match &block.content {
            SentContent::Call { id: Some(id), server: true, .. } => {
                hosted.insert(id.clone());
            }
            SentContent::Result { id: Some(id), .. } if hosted.contains(id) => {
                let answers = Some(id.clone());
                block.content = SentContent::Opaque { label: "shell_call_output".into(), answers, reasoning: false };
                block.fields = Object::of(block.raw).fields_except(&[]);
                message.role = Role::Assistant;
            }
            _ => {}
        }
    }
    messages
}

fn part(raw: RawJson<'_>) -> SentBlock<'_> {
    let part = Object::of(raw);
    let file = || ["image_url", "file_data", "file_url"].into_iter().find_map(|key| openai::read_file(&part, key));
    let content = part.text("text").map(SentContent::Text).or_else(file);
    SentBlock::new(content.unwrap_or_else(|| SentContent::opaque(part.string("type").unwrap_or_default())), raw)
}
