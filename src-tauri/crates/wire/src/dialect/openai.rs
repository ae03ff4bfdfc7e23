//! What OpenAI's two dialects share.

use std::borrow::Cow;

use super::anthropic;
use crate::abilities::{Abilities, Effort};
use crate::event::{Event, Stop, StopKind, Usage};
use crate::fields;
use crate::finding::Code;
use crate::json::{Fields, Json, member};
use crate::object::{Object, RawJson, text};
use crate::request::{
    Adapted, Features, FileSource, FormFault, RequestSpec, Rule, SentAttachment, SentContent, SentSettings, SentTool,
    ToolChoice, ToolPolicy, ToolSpec,
};

/// The members about tools. `function` wraps the members that describe or name one.
pub fn tools(
    spec: &RequestSpec,
    adapted: &Adapted,
    features: &mut Features,
    function: impl Fn(Fields) -> Fields,
    describe: impl Fn(&ToolSpec) -> Fields,
) -> Fields {
    if adapted.tools.is_empty() {
        return Fields::new();
    }
    let mut members =
        fields! { "tools": adapted.tools.iter().map(|tool| function(describe(tool))).collect::<Vec<_>>() };
    let choice = match features.choice(adapted) {
        _ if !adapted.offers_tools => Some(Json::of("none")),
        ToolChoice::Auto => None,
        ToolChoice::Any => Some(Json::of("required")),
        ToolChoice::Tool(name) => Some(Json::of(&function(fields! { "name": name }))),
    };
    if let Some(choice) = choice {
        members.insert("tool_choice".into(), choice);
    }
    if !spec.parallel {
        members.extend(fields! { "parallel_tool_calls": false });
    }
    members
}

/// All but the output limit, which has another name in each dialect.
pub fn read_settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    let parallel = body.read("parallel_tool_calls") != Some(false);
    let tool_policy = match body.text("tool_choice").as_deref() {
        Some("none") => ToolPolicy::Forbidden,
        Some("required") => ToolPolicy::Allowed { choice: ToolChoice::Any, parallel },
        _ => {
            let name = body.raw("tool_choice").and_then(|choice| function_of(choice).string("name"));
            ToolPolicy::Allowed { choice: name.map_or_default(ToolChoice::Tool), parallel }
        }
    };
    let tools = body.list("tools").or_else(|| body.list("functions"));
    let tools = tools.map(|tools| tools.filter_map(read_tool).collect());
    SentSettings { model: body.string("model"), tools, tool_policy, ..SentSettings::default() }
}

/// A client that offers `functions` asks for `function_call`, and one that talks to ChatGPT's backend for Codex is
/// written for its empty final output.
pub fn expected_deviations(path: &str, body: &Object) -> Vec<Code> {
    let mut expected = Vec::new();
    if body.has("functions") {
        expected.push(Code::LegacyFunctionCall);
    }
    if path.ends_with("/codex/responses") {
        expected.push(Code::FinalOutputDiffers);
    }
    expected
}

/// Chat Completions nests a function's members, and Responses does not. Gateways take either form in both.
fn function_of(raw: RawJson<'_>) -> Object<'_> {
    let outer = Object::of(raw);
    outer.object("function").or_else(|| outer.object("custom")).unwrap_or(outer)
}

/// A tool that is built in, and that the client runs, is named by its type. A namespace is no tool.
pub fn read_tool(raw: RawJson<'_>) -> Option<SentTool<'_>> {
    let tool = function_of(raw);
    let name = match tool.text("type").as_deref() {
        Some("namespace") => return None,
        Some(kind @ ("apply_patch" | "shell" | "local_shell")) => kind.to_owned(),
        _ => tool.string("name")?,
    };
    Some(SentTool { name, description: tool.text("description"), schema: tool.raw("parameters"), raw })
}

/// Arguments should be a string, but some clients send the object itself.
pub fn read_call<'a>(id: Option<String>, function: &Object<'a>) -> SentContent<'a> {
    let input = function.raw("arguments").map_or_default(|raw| text(raw).unwrap_or(raw.get().into()));
    SentContent::Call { id, name: function.string("name").unwrap_or_default(), server: false, input }
}

pub fn read_custom_call<'a>(id: Option<String>, custom: &Object<'a>) -> SentContent<'a> {
    let input = custom.raw("input").map_or("\"\"", RawJson::get).into();
    SentContent::Call { id, name: custom.string("name").unwrap_or_default(), server: false, input }
}

pub fn arguments_fault(function: &Object) -> Option<FormFault> {
    let is_text = function.raw("arguments").is_some_and(|arguments| arguments.get().starts_with('"'));
    (!is_text).then_some((Rule::InputNotText, "has a call whose arguments are not a string"))
}

/// The file whose URL, which may be a data URL, is under `key`, or else the upload that `file` names.
pub fn read_file<'a>(file: &Object<'a>, key: &str) -> Option<SentContent<'a>> {
    let url = file.text(key).or_else(|| file.text("file_id"))?;
    let source = match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, base64)) => {
            let media_type = media_type.to_owned();
            let start = url.len() - base64.len();
            let base64 = match url {
                Cow::Borrowed(url) => url[start..].into(),
                Cow::Owned(mut url) => url.split_off(start).into(),
            };
            FileSource::Inline { media_type, base64 }
        }
        None => FileSource::Reference(url.into_owned()),
    };
    Some(SentContent::File(SentAttachment { name: file.string("filename"), source }))
}

/// What a dialect calls its token counts.
pub struct UsageKeys {
    pub input: &'static str,
    pub input_details: &'static str,
    pub output: &'static str,
}

/// OpenAI counts cached tokens among the input's, and we count them beside it.
pub fn usage(fields: &Fields, keys: &UsageKeys) -> Event<'static> {
    let details: Fields = member(fields, keys.input_details).unwrap_or_default();
    let first_of = |fields: &Fields, keys: &[&str]| keys.iter().find_map(|key| member::<u64>(fields, key));
    // After OpenAI's own names come those of DeepSeek, Moonshot and LiteLLM.
    let cache_read = member(&details, "cached_tokens")
        .or_else(|| first_of(fields, &["prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens"]));
    let cache_write = first_of(&details, &["cache_write_tokens", "cache_creation_tokens"])
        .or_else(|| member(fields, "cache_creation_input_tokens"))
        .filter(|&tokens| tokens > 0);
    let all_input = member::<u64>(fields, keys.input);
    let unread = all_input.map(|all| all.saturating_sub(cache_read.unwrap_or(0)));
    // Some gateways leave what was written to the cache out of the input.
    let input = unread.map(|unread| unread.checked_sub(cache_write.unwrap_or(0)).unwrap_or(unread));
    // xAI and Gemini bill thinking as output, but count it only in the total.
    let rest = member::<u64>(fields, "total_tokens").zip(all_input).map(|(total, input)| total.saturating_sub(input));
    let output = member::<u64>(fields, keys.output).map(|output| output.max(rest.unwrap_or(0)));
    Event::Usage(Usage { input, cache_read, cache_write, output, ..Usage::default() })
}

/// A refusal has text of its own, and then stops like any answer.
pub fn stop(word: String, kind: StopKind, refusal: &str) -> Event<'static> {
    let refused = !refusal.is_empty();
    Event::Stop(Stop {
        word,
        kind: if refused { StopKind::Refused } else { kind },
        explanation: refused.then(|| refusal.to_owned()),
    })
}

pub fn abilities(model: &str) -> Abilities {
    // A gateway may not pass an effort on to Claude.
    if let Some(claude) = anthropic::model::abilities(model) {
        return Abilities { efforts: None, ..claude };
    }
    let thinks = is_reasoning_model(model) || model.contains("gpt-oss") || model.contains("gemini-");
    Abilities { efforts: thinks.then(|| Effort::USUAL.into()), ..Abilities::default() }
}

/// A gateway puts the vendor before the model's id.
pub fn highest_temperature(model: &str) -> Option<f64> {
    if model.contains("claude") {
        return anthropic::model::highest_temperature(model);
    }
    (!model.rsplit('/').next().is_some_and(is_reasoning_model)).then_some(2.0)
}

/// Whether it is one of OpenAI's reasoning models.
pub fn is_reasoning_model(model: &str) -> bool {
    let generation = |prefix| model.strip_prefix(prefix).and_then(|rest: &str| rest.chars().next()?.to_digit(10));
    generation("gpt-").is_some_and(|generation| generation >= 5) || generation("o").is_some()
}
