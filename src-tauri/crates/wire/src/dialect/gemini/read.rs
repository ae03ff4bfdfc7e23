//! Reads a Gemini request back. The API takes each member in camel case or in snake case, and one item for a list.

use std::borrow::Cow;

use crate::call_id::made_up;
use crate::dialect::api::RequestReader;
use crate::dialect::content::{self, blocks};
use crate::dialect::pairing::Pairing;
use crate::json::{Fields, Json};
use crate::object::{Items, Object, RawJson, text};
use crate::request::{
    FileSource, Role, SentAttachment, SentBlock, SentContent, SentHistory, SentMessage, SentSettings, SentTool,
    ToolChoice, ToolPolicy,
};

pub const SIGNATURE: &str = "thoughtSignature";

pub const READER: RequestReader = RequestReader {
    history_key: "contents",
    is_request,
    own_keys: &["contents", "request"],
    has_own_tools: |_| false,
    is_own_item: |_| false,
    settings,
    history,
};

/// A part that is neither text nor a function's call or result.
pub enum OtherPart<'a> {
    ServerCall { id: Option<String>, name: String, input: &'a str },
    ServerResult { label: String, id: Option<String> },
    Media(String),
    Unknown(String),
}

/// `None` for a part that has nothing but text and what is said about it.
pub fn other_part<'a>(part: &Object<'a>) -> Option<OtherPart<'a>> {
    let find = |keys: [&'static str; 2]| keys.into_iter().find_map(|key| Some((key.to_owned(), get(part, key)?)));
    Some(if let Some(code) = get(part, "executableCode") {
        OtherPart::ServerCall { id: Object::of(code).string("id"), name: "code_execution".into(), input: code.get() }
    } else if let Some(call) = object(part, "toolCall") {
        let name = string(&call, "toolName").or_else(|| Some(string(&call, "toolType")?.to_lowercase()));
        let input = call.raw("args").map_or("{}", RawJson::get);
        OtherPart::ServerCall { id: call.string("id"), name: name.unwrap_or_default(), input }
    } else if let Some((label, result)) = find(["codeExecutionResult", "toolResponse"]) {
        OtherPart::ServerResult { label, id: Object::of(result).string("id") }
    } else if let Some((label, _)) = find(["inlineData", "fileData"]) {
        OtherPart::Media(label)
    } else {
        let is_remark = |key: &str| key == "text" || key.starts_with("thought") || key.ends_with("etadata");
        OtherPart::Unknown(part.fields(|key| !is_remark(key) && part.has(key)).into_keys().next()?)
    })
}

/// The provider's own members of a part that goes back as it came.
pub fn whole_part(part: &Object) -> Fields {
    part.fields(|key| part.has(key))
}

/// Those of a text or a call.
pub fn signed(signature: &str) -> Fields {
    Fields::from_iter([(SIGNATURE.to_owned(), Json::of(signature))])
}

fn get<'a>(object: &Object<'a>, key: &str) -> Option<RawJson<'a>> {
    object.raw(key).or_else(|| {
        let mut snake_case = String::new();
        for letter in key.chars() {
            if letter.is_ascii_uppercase() {
                snake_case.push('_');
            }
            snake_case.push(letter.to_ascii_lowercase());
        }
        object.raw(&snake_case)
    })
}

fn object<'a>(parent: &Object<'a>, key: &str) -> Option<Object<'a>> {
    Object::parse(get(parent, key)?.get())
}

fn string(object: &Object, key: &str) -> Option<String> {
    text(get(object, key)?).map(Cow::into_owned)
}

fn list<'a>(object: &Object<'a>, key: &str) -> impl Iterator<Item = RawJson<'a>> + use<'a> {
    let raw = get(object, key);
    let items = raw.and_then(Items::of);
    raw.filter(|_| items.is_none()).into_iter().chain(items.into_iter().flatten())
}

/// Code Assist wraps the request, and names the model beside it.
fn unwrapped<'a>(body: &Object<'a>) -> Option<Object<'a>> {
    body.object("request").filter(|_| !body.has("contents"))
}

fn is_request(body: &Object) -> bool {
    let inner = unwrapped(body);
    let request = inner.as_ref().unwrap_or(body);
    // Other APIs have `contents` too. Without parts it is a request only as the arguments of an SDK's call.
    let has_parts = list(request, "contents").take(2).any(|content| Object::of(content).has("parts"));
    has_parts || request.has("contents") && (body.has("model") || get(request, "generationConfig").is_some())
}

fn settings<'a>(body: &Object<'a>) -> SentSettings<'a> {
    let inner = unwrapped(body);
    let request = inner.as_ref().unwrap_or(body);
    // An SDK's call has all of these in one argument.
    let config = request.object("config");
    let request = config.as_ref().unwrap_or(request);
    let generation = object(request, "generationConfig");
    let limit = get(generation.as_ref().unwrap_or(request), "maxOutputTokens");
    let groups: Vec<_> = list(request, "tools").map(Object::of).collect();
    // These bring functions that the request does not declare.
    let is_open_ended = |group: &Object| get(group, "computerUse").or(get(group, "mcpServers")).is_some();
    let tools = groups.iter().flat_map(|group| list(group, "functionDeclarations")).filter_map(tool).collect();
    SentSettings {
        model: body.string("model").map(|model| model.trim_prefix("models/").to_owned()),
        max_tokens: limit.and_then(|limit| limit.get().parse().ok()),
        tools: request.has("tools").then_some(tools),
        has_unlisted_tools: groups.iter().any(is_open_ended),
        tool_policy: tool_policy(request),
        ..SentSettings::default()
    }
}

fn tool(raw: RawJson<'_>) -> Option<SentTool<'_>> {
    let tool = Object::of(raw);
    let schema = get(&tool, "parametersJsonSchema").or(tool.raw("parameters"));
    Some(SentTool { name: tool.string("name")?, description: tool.text("description"), schema, raw })
}

fn tool_policy(request: &Object) -> ToolPolicy {
    let config = object(request, "toolConfig").and_then(|config| object(&config, "functionCallingConfig"));
    let config = config.unwrap_or_default();
    let mut names = list(&config, "allowedFunctionNames").filter_map(text);
    let choice = match (config.text("mode").unwrap_or_default().to_uppercase().as_str(), names.next(), names.next()) {
        ("NONE", ..) => return ToolPolicy::Forbidden,
        ("ANY", Some(only), None) => ToolChoice::Tool(only.into_owned()),
        ("ANY", ..) => ToolChoice::Any,
        _ => ToolChoice::Auto,
    };
    ToolPolicy::Allowed { choice, parallel: true }
}

fn history<'a>(body: &Object<'a>) -> SentHistory<'a> {
    let inner = unwrapped(body);
    let request = inner.as_ref().unwrap_or(body);
    let mut reader = PartReader::default();
    let instruction =
        get(request, "systemInstruction").or_else(|| get(&request.object("config")?, "systemInstruction"));
    SentHistory {
        system: instruction.map_or_default(|content| reader.content(content).blocks),
        messages: list(request, "contents").map(|content| reader.content(content)).collect(),
    }
}

#[derive(Default)]
struct PartReader {
    pairing: Pairing,
    server_calls: usize,
}

impl PartReader {
    fn content<'a>(&mut self, raw: RawJson<'a>) -> SentMessage<'a> {
        let content = Object::of(raw);
        let role = match content.text("role").unwrap_or_default().to_lowercase().as_str() {
            "" | "user" => Role::User,
            "model" => Role::Assistant,
            _ => content::role(&content),
        };
        self.pairing.begin_message(role);
        let parts = list(&content, "parts").chain(text(raw).map(|_| raw));
        SentMessage { role, blocks: parts.map(|part| self.part(part, role)).collect(), raw }
    }

    fn part<'a>(&mut self, raw: RawJson<'a>, role: Role) -> SentBlock<'a> {
        let part = Object::of(raw);
        let signature = string(&part, SIGNATURE);
        let fields = signature.as_deref().map_or_default(signed);
        let is_thought = part.read("thought") == Some(true);
        if let Some(call) = object(&part, "functionCall") {
            let name = call.string("name").unwrap_or_default();
            let id = Some(self.pairing.call(call.string("id"), &name));
            let input = call.raw("args").map_or("{}", RawJson::get).into();
            return SentBlock { content: SentContent::Call { id, name, server: false, input }, fields, raw };
        }
        if let Some(result) = object(&part, "functionResponse") {
            return SentBlock::new(self.result(&result), raw);
        }
        if let Some(file) = file(&part).filter(|_| role != Role::Assistant) {
            return SentBlock::new(file, raw);
        }
        let content = match (other_part(&part), part.text("text").or_else(|| text(raw))) {
            (_, Some(text)) if is_thought => return SentBlock::new(SentContent::Thinking { text, signature }, raw),
            (None | Some(OtherPart::Unknown(_)), Some(text)) if !text.is_empty() || signature.is_none() => {
                return SentBlock { content: SentContent::Text(text), fields, raw };
            }
            (Some(OtherPart::ServerCall { id, name, input }), _) => {
                self.server_calls += 1;
                SentContent::Call { id: Some(self.server_id(id)), name, server: true, input: input.into() }
            }
            (Some(OtherPart::ServerResult { label, id }), _) => {
                SentContent::Opaque { label, answers: Some(self.server_id(id)), reasoning: false }
            }
            (Some(OtherPart::Media(label) | OtherPart::Unknown(label)), _) => {
                SentContent::Opaque { label, answers: None, reasoning: is_thought }
            }
            (None, _) if signature.is_some() => {
                SentContent::Opaque { label: SIGNATURE.into(), answers: None, reasoning: true }
            }
            (None, _) => SentContent::Text("".into()),
        };
        SentBlock { content, fields: whole_part(&part), raw }
    }

    fn server_id(&self, id: Option<String>) -> String {
        id.unwrap_or_else(|| made_up(format_args!("server-{}", self.server_calls)))
    }

    /// The response is any object. By convention it has one member, which is `error` for a failure.
    fn result<'a>(&mut self, result: &Object<'a>) -> SentContent<'a> {
        let id = self.pairing.result(result.string("id"), result.text("name").as_deref());
        let response = result.object("response").unwrap_or_default();
        let is_error = if response.has("error") { Some(true) } else { response.has("output").then_some(false) };
        let only = response.only_member().filter(|value| text(*value).is_some());
        let part = |raw| SentBlock::new(file(&Object::of(raw)).unwrap_or(SentContent::Text(raw.get().into())), raw);
        let mut parts = blocks(only.or(result.raw("response")), part);
        parts.extend(result.items("parts").map(part));
        SentContent::Result { id: Some(id), parts, is_error }
    }
}

fn file<'a>(part: &Object<'a>) -> Option<SentContent<'a>> {
    let file = object(part, "inlineData").or_else(|| object(part, "fileData"))?;
    let source = match file.text("data") {
        // The Python SDK writes the alphabet for URLs.
        Some(data) if data.contains(['-', '_']) => {
            let base64 = data.replace('-', "+").replace('_', "/").into();
            FileSource::Inline { media_type: string(&file, "mimeType")?, base64 }
        }
        Some(base64) => FileSource::Inline { media_type: string(&file, "mimeType")?, base64 },
        None => FileSource::Reference(string(&file, "fileUri")?),
    };
    Some(SentContent::File(SentAttachment { name: string(&file, "displayName"), source }))
}
