//! What a dialect has to say about itself. Nothing outside its folder knows more of an API than this.

use serde_json::Value;

use crate::abilities::{Abilities, ListedModel};
use crate::event::{Event, FrameLabel};
use crate::fields;
use crate::frame::{Container, Frame, write};
use crate::json::{Fields, Json, member};
use crate::object::Object;
use crate::request::{Adapted, Features, RequestChecks, RequestRules, RequestSpec, SentHistory, SentSettings};

pub type AuthHeaders = Vec<(&'static str, String)>;
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Event);
type Recognise = fn(&Frame, &Fields) -> Option<Box<dyn Decode>>;
type Unwrap = fn(&str, &str) -> Option<Vec<u8>>;

/// All that differs between dialects.
pub struct Api {
    /// The name of its variant of `Dialect`, in kebab case.
    pub name: &'static str,
    pub title: &'static str,
    pub vendor: Vendor,
    pub(crate) paths: Paths,
    /// The headers that every request has.
    pub headers: &'static [(&'static str, &'static str)],
    /// The headers that carry a key (the first argument) to a host.
    pub key_headers: fn(&str, &str) -> AuthHeaders,
    pub model_list: Option<ModelList>,
    /// What a model takes, going by its id.
    pub(crate) abilities: fn(&str) -> Abilities,

    pub rules: RequestRules,
    /// The keys of a request's body that the user may not set.
    pub(crate) reserved_keys: &'static [&'static str],
    pub(crate) encode: fn(&RequestSpec, &Adapted, &mut Features) -> Fields,
    pub(crate) reader: RequestReader,
    /// The rules that a recorded request is held against.
    pub(crate) checks: RequestChecks,
    pub resend: ResendRules,

    /// What its events travel in.
    pub container: Container,
    /// One event, as a dump holds it, in that container.
    pub framed: fn(&str) -> Vec<u8>,
    /// The event inside a frame with this name and payload, if its events come in an envelope.
    pub(crate) unwrap_event: Option<Unwrap>,
    /// The event that ends a stream, if SDKs do not hand it over and so a dump lacks it.
    pub undumped_last_event: Option<&'static str>,
    /// An event, as a dump holds it, that says that the provider is overloaded.
    pub overloaded: &'static str,
    /// The response header whose value, up to any colon, is the kind of an error.
    pub(crate) error_header: Option<&'static str>,
    pub(crate) event_keys: EventKeys,
    pub(crate) citations: CitationPaths,
    /// A decoder for the response, if this frame with these members is one of the dialect's.
    pub(crate) recognise: Recognise,
    pub(crate) replies: ReplyFormat,
}

/// How its server answers, for whatever stands in for one.
pub(crate) struct ReplyFormat {
    pub writer: fn() -> Box<dyn WriteEvents>,
    /// The one body that says all these events, for a request that does not stream.
    pub whole: fn(&[Event]) -> Json,
    /// Whether a request with this path and body asks for a stream.
    pub is_streamed: fn(&str, &Object) -> bool,
    /// Whether the stream for a request with this body has token counts.
    pub counts_tokens: fn(&Object) -> bool,
    pub ping: Option<Ping>,
    pub inputs: InputTransport,
}

/// What a server sends to keep a silent stream open.
#[derive(Clone, Copy)]
pub(crate) enum Ping {
    /// As a dump holds it.
    Event(&'static str),
    SseComment,
}

/// The form in which a call's input reaches the client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputTransport {
    /// As the model's text, in a stream and in a whole body alike.
    Text,
    /// As the model's text in a stream, and parsed in a whole body.
    TextIfStreamed,
    /// Parsed, and so never in part.
    Parsed,
}

/// The service that a dialect comes from.
pub struct Vendor {
    pub name: &'static str,
    pub base_url: &'static str,
    pub key_variable: &'static str,
    /// The variable that gives its SDK another base URL.
    pub url_variable: &'static str,
    pub model: &'static str,
    /// Whether a scheme, host and port are this vendor's own.
    pub owns: fn(&str) -> bool,
    /// With no key, requests are signed with AWS credentials.
    pub uses_aws_signing: bool,
}

/// Each follows the base URL's own path.
pub(crate) struct Paths {
    /// What goes between a base URL with this path and the others.
    pub version: fn(&str) -> &'static str,
    /// Where to ask this model for a streamed reply.
    pub for_model: fn(&str) -> String,
    /// The model that a path names.
    pub model_in: fn(&str) -> Option<String>,
    /// How the paths end that ask for a reply.
    pub reply: &'static [&'static str],
    /// How the paths end that take a similar body for another job, such as counting its tokens.
    pub non_model: &'static [&'static str],
}

pub struct ModelList {
    pub path: &'static str,
    pub read: fn(&Value) -> Vec<ListedModel>,
}

/// Reads a request back. Each function but `is_own_item` is given the whole body.
pub(crate) struct RequestReader {
    /// The key of the list of messages.
    pub history_key: &'static str,
    /// Whether the body could be a request in this dialect. It must not read through the history.
    pub is_request: fn(&Object) -> bool,
    /// Keys of the body that suggest this dialect over others with the same `history_key`.
    pub own_keys: &'static [&'static str],
    /// Whether it lists tools in a form that only this dialect has.
    pub has_own_tools: fn(&Object) -> bool,
    /// Whether a message, or a block in one, is in a form that only this dialect has.
    pub is_own_item: fn(&Object) -> bool,
    pub settings: for<'a> fn(&Object<'a>) -> SentSettings<'a>,
    pub history: for<'a> fn(&Object<'a>) -> SentHistory<'a>,
}

/// What sending a recorded request again takes.
pub struct ResendRules {
    /// The recorded headers that say how its body is to be read. No other goes with it.
    pub kept_headers: &'static [&'static str],
    /// The member that holds the request itself, where a service wraps it.
    pub(crate) wrapper: Option<&'static str>,
    /// Members that an SDK's call or another service's body has, and that the API itself refuses.
    pub(crate) foreign_keys: &'static [&'static str],
    /// Gives a system prompt to a body that has none.
    pub(crate) add_system: fn(&mut Fields, &str),
}

impl ResendRules {
    pub(super) const fn adding_system(add_system: fn(&mut Fields, &str)) -> Self {
        Self { kept_headers: &[], wrapper: None, foreign_keys: &[], add_system }
    }
}

/// For a dialect whose system prompt is its first message.
pub(super) fn add_system_message(body: &mut Fields, text: &str) {
    let Some(mut messages) = member::<Vec<Json>>(body, "messages") else {
        return body.extend(fields! { "system": text });
    };
    messages.insert(0, Json::of(&fields! { "role": "system", "content": text }));
    body.extend(fields! { "messages": messages });
}

/// The keys in a dialect's events, by what their values are.
pub(crate) struct EventKeys {
    /// A call's input, which is JSON itself.
    pub input: &'static [&'static str],
    /// The format's own words.
    pub format: &'static [&'static str],
    /// What a reader of the reply never sees: sealed thinking, tokens, images, and echoes of the request.
    pub hidden: &'static [&'static str],
    /// A block's text, or padding.
    pub prose: &'static [&'static str],
    /// Text in some events, and input in others.
    pub prose_or_input: &'static [&'static str],
    /// What an event is about, the most informative first.
    pub content: &'static [&'static str],
}

/// JSON pointers into one citation, in the order in which they are tried.
pub(crate) struct CitationPaths {
    pub title: &'static [&'static str],
    pub url: &'static [&'static str],
    pub page: &'static [&'static str],
    pub quote: &'static [&'static str],
}

/// Turns one response's frames into events.
pub(crate) trait Decode: Send {
    fn decode(&mut self, frame: &Frame, emit: Emit) -> FrameLabel;

    /// Whether this frame, coming after the response has stopped, begins another.
    fn starts_at(&self, frame: &Frame) -> bool;

    /// Whether the stream lacks nothing once its stop reason has come.
    fn needs_no_terminator(&self) -> bool {
        false
    }

    /// Whether every event has the shape of a whole reply, so that one alone cannot tell where in a stream it stands.
    fn has_one_shape(&self) -> bool {
        false
    }

    /// The name of the dialect that the response is in, if that is not the one that recognised it.
    fn counts_as(&self) -> Option<&'static str> {
        None
    }
}

/// Turns one reply's events into the dialect's own, for whatever stands in for a provider.
pub(crate) trait WriteEvents: Send {
    /// As a dump holds them. An event that the dialect has no place for gives none.
    fn write(&mut self, event: &Event) -> Vec<String>;

    /// An event of a type that no client knows. Where events have no types, one with such a member.
    fn unknown(&mut self) -> String;
}

pub(super) fn has_stream_flag(_path: &str, body: &Object) -> bool {
    body.read("stream") == Some(true)
}

/// For a dialect whose events are named after their `type`.
pub(super) fn named_sse(event: &str) -> Vec<u8> {
    let fields: Fields = serde_json::from_str(event).unwrap_or_default();
    write::sse(member(&fields, "type"), event)
}

pub(super) fn bearer(key: &str, _host: &str) -> AuthHeaders {
    vec![("authorization", format!("Bearer {key}"))]
}
