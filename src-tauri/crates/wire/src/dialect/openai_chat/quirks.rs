//! How compatible servers depart from OpenAI, in what they stream and in what they demand.
//! The decoder and the encoder ask here, and the assembler knows none of it.

use sha2::{Digest, Sha256};

use crate::dialect::api::{AuthHeaders, bearer};
use crate::finding::Code;
use crate::json::{Fields, Json, member};
use crate::request::RequestSpec;

/// What a delta says about the call that it belongs to. An empty string is one that it left out.
#[derive(Clone, Copy)]
pub struct DeltaHints<'a> {
    pub index: Option<i64>,
    pub id: &'a str,
    pub name: &'a str,
    pub arguments: &'a [u8],
}

/// What is known of a call that has begun.
#[derive(Default)]
pub struct StartedCall {
    pub index: Option<i64>,
    pub id: String,
    pub name: String,
    /// The last byte of its arguments so far, other than white space.
    pub last: Option<u8>,
    pub deltas: usize,
    /// Its name has come more than once, so a name is no sign of a new call from this server.
    pub repeats_name: bool,
    /// It came in `function_call`, which has no id to give.
    pub is_legacy: bool,
}

impl StartedCall {
    pub fn note(&mut self, hints: DeltaHints) {
        self.last = hints.arguments.trim_ascii_end().last().copied().or(self.last);
        self.repeats_name |= self.deltas > 0 && hints.name == self.name;
        self.deltas += 1;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum RoleChunk {
    NoRole,
    RoleAlone,
    RoleAndContent,
}

/// Tells a restart, as when a gateway retries in mid-stream, from servers that give every chunk a role
/// or a new id.
#[derive(Default)]
pub struct RestartDetector {
    id: Option<String>,
    chunks: usize,
    /// How many chunks in a row have had the id.
    steady: usize,
    had_role: bool,
}

impl RestartDetector {
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub fn restarts(&mut self, id: Option<&str>, role: RoleChunk, in_call: bool) -> bool {
        let has_role = role != RoleChunk::NoRole;
        let new_id = id.is_some() && self.id.is_some() && id != self.id();
        let repeats_role = role == RoleChunk::RoleAlone && in_call && (!self.had_role || new_id && self.chunks == 1);
        let restarts = repeats_role || has_role && new_id && self.steady >= 2;
        if id.is_some() && id != self.id() {
            self.id = id.map(str::to_owned);
            self.steady = 0;
        }
        self.chunks += 1;
        self.steady += 1;
        self.had_role = has_role;
        restarts
    }
}

/// A delta is matched among this many of the latest calls, which keeps the time linear.
const OPEN_CALLS: usize = 256;

pub struct Placement {
    /// The call that the delta continues, or `None` if it starts one.
    pub call: Option<usize>,
    pub quirk: Option<Code>,
}

/// OpenAI numbers its calls. Gemini, Mistral and older Ollama give no index or give every call index 0,
/// and some gateways change or repeat the id and the name in each delta.
pub fn place(calls: &[StartedCall], hints: DeltaHints) -> Placement {
    let skipped = calls.len().saturating_sub(OPEN_CALLS);
    let Placement { call, quirk } = place_among(&calls[skipped..], hints);
    Placement { call: call.map(|position| skipped + position), quirk }
}

fn place_among(calls: &[StartedCall], hints: DeltaHints) -> Placement {
    let named = !hints.name.is_empty();
    let same_index = |call: &StartedCall| hints.index.is_none() || call.index == hints.index;
    let by_id = calls.iter().rposition(|call| same_index(call) && !hints.id.is_empty() && call.id == hints.id);
    // A delta that names nothing cannot start a call, whatever its index says.
    let anonymous = calls.len().checked_sub(1).filter(|_| !named && hints.id.is_empty() && !hints.arguments.is_empty());
    let anonymous = anonymous.filter(|last| calls[*last].last != Some(b'}') && !starts_object(hints.arguments));
    let Some(position) = by_id.or_else(|| calls.iter().rposition(same_index)) else {
        let quirk = match (anonymous, hints.index) {
            (Some(_), _) => Some(Code::OutOfOrder),
            (None, None) => Some(Code::IndexMissing),
            (None, Some(_)) => None,
        };
        return Placement { call: anonymous, quirk };
    };
    let call = &calls[position];
    let new_id = !hints.id.is_empty() && !call.id.is_empty() && hints.id != call.id;
    let opens = starts_object(hints.arguments);
    let bare = hints.arguments.is_empty();
    let looks_whole = call.last == Some(b'}');
    let starts_call = match (named && !call.name.is_empty(), hints.name == call.name) {
        (false, _) => false,
        (true, false) => new_id || call.last.is_some() || opens && call.id.is_empty(),
        (true, true) if call.repeats_name => opens && looks_whole && hints.id != call.id,
        (true, true) if new_id => bare || opens && call.last.is_some(),
        (true, true) => call.id.is_empty() && looks_whole && (opens || bare && call.deltas > 1),
    };
    match (starts_call, hints.index) {
        (true, Some(_)) => Placement { call: None, quirk: Some(Code::IndexReused) },
        (true, None) => Placement { call: None, quirk: Some(Code::IndexMissing) },
        (false, _) if new_id => Placement { call: Some(position), quirk: Some(Code::IdChanged) },
        (false, _) => {
            Placement { call: Some(position), quirk: (named && hints.name != call.name).then_some(Code::NameLate) }
        }
    }
}

fn starts_object(arguments: &[u8]) -> bool {
    arguments.trim_ascii_start().starts_with(b"{")
}

pub fn describe(quirk: Code, name: &str) -> String {
    let name = if name.is_empty() { "a nameless tool" } else { name };
    match quirk {
        Code::IndexMissing => format!("The call to {name} has no index, so its id and name told it apart."),
        Code::IndexReused => format!("The call to {name} took an earlier call's index, and was read as a new call."),
        Code::IdChanged => format!("The id of the call to {name} changed while it streamed; the first one stands."),
        Code::IdMissing => format!("The call to {name} has no id, so one was made up."),
        Code::NameLate => format!("The name of the call to {name} came late or in pieces."),
        Code::ArgumentsAsObject => format!("The arguments of {name} came as an object, not as a string."),
        Code::LegacyFunctionCall => format!(
            "The call to {name} came in the deprecated function_call member, with no id. OpenAI's SDKs put it in \
             message.function_call and leave tool_calls empty, so a client that reads only tool_calls misses it."
        ),
        _ => format!("A fragment of {name} came with the wrong index."),
    }
}

/// OpenRouter streams `reasoning_details` in pieces and wants each detail back whole.
#[derive(Default)]
pub struct ReasoningDetails(Vec<Detail>);

struct Detail {
    fields: Fields,
    /// The member that `text` belongs in.
    text_key: &'static str,
    text: String,
}

impl ReasoningDetails {
    pub fn add(&mut self, mut piece: Fields) {
        let key = if piece.contains_key("summary") { "summary" } else { "text" };
        let text: String = crate::json::take(&mut piece, key).unwrap_or_default();
        let continues = |last: &&mut Detail| {
            !piece.contains_key("data") && ["type", "index"].iter().all(|key| last.fields.get(*key) == piece.get(*key))
        };
        match self.0.last_mut().filter(continues) {
            Some(last) => {
                last.text.push_str(&text);
                last.fields.extend(piece.into_iter().filter(|(_, value)| !matches!(value.text(), "null" | "\"\"")));
            }
            None => self.0.push(Detail { fields: piece, text_key: key, text }),
        }
    }

    pub fn take(&mut self) -> Option<Vec<Fields>> {
        let whole = self.0.drain(..).map(|Detail { mut fields, text_key, text }| {
            if !fields.contains_key("data") {
                fields.insert(text_key.to_owned(), Json::of(&text));
            }
            fields
        });
        Some(whole.collect::<Vec<_>>()).filter(|details| !details.is_empty())
    }
}

pub struct ContentParts {
    pub thinking: String,
    pub text: String,
}

/// Mistral's `content` may be a list of parts.
pub fn content_parts(parts: &[Fields]) -> ContentParts {
    let text = |parts: &[Fields]| parts.iter().filter_map(|part| member::<String>(part, "text")).collect::<String>();
    let thoughts = parts.iter().filter_map(|part| member::<Vec<Fields>>(part, "thinking"));
    ContentParts { thinking: thoughts.map(|inner| text(&inner)).collect(), text: text(parts) }
}

/// What a server requires of a request.
pub struct ServerRequirements {
    /// OpenAI and Azure: newer models reject `max_tokens`.
    pub new_limit_name: bool,
    /// DeepSeek: every assistant message has `reasoning_content`, even if it is empty.
    pub reasoning_everywhere: bool,
    /// Gemini: a reply's first call has a thought signature.
    pub signed_calls: bool,
    /// Mistral: ids of nine letters and digits, and no user message straight after a result.
    pub mistral: bool,
}

impl ServerRequirements {
    pub fn of(spec: &RequestSpec) -> Self {
        let under = |domain: &str| spec.host.ends_with(domain);
        let model = spec.model.to_lowercase();
        Self {
            new_limit_name: under(".openai.com") || is_azure(spec.host),
            reasoning_everywhere: under(".deepseek.com") || model.starts_with("deepseek-"),
            signed_calls: under(".googleapis.com") || model.starts_with("gemini-"),
            mistral: under(".mistral.ai")
                || ["mistral", "mixtral", "ministral", "magistral", "codestral", "devstral"]
                    .iter()
                    .any(|name| model.contains(name)),
        }
    }

    pub fn id(&self, id: &str) -> String {
        let fits = id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if self.mistral && !fits { format!("{:.9}", hex::encode(Sha256::digest(id))) } else { id.to_owned() }
    }

    /// What Gemini accepts in place of a signature, for a call that another model made.
    pub fn placeholder_signature() -> Fields {
        crate::fields! { "extra_content": serde_json::json!({ "google": { "thought_signature": "skip_thought_signature_validator" } }) }
    }
}

fn is_azure(host: &str) -> bool {
    host.ends_with(".azure.com")
}

pub fn key_headers(key: &str, host: &str) -> AuthHeaders {
    if is_azure(host) { vec![("api-key", key.to_owned())] } else { bearer(key, host) }
}
