//! Questions that are put to all dialects at once, because the dialect is not known or a gateway may mix them.
//! The answers come from each dialect's own folder.

use serde_json::Value;

use crate::dialect::{CitationPaths, Dialect, EventKeys, bedrock};
use crate::json::{Fields, member};

/// The model that a request's path names.
pub fn model_in_path(path: &str) -> Option<String> {
    Dialect::ALL.into_iter().find_map(|dialect| (dialect.api().paths.model_in)(path))
}

/// Whether a request to this path asks for no reply, though its body may look like one that does.
pub fn is_non_model_path(path: &str) -> bool {
    Dialect::ALL.into_iter().flat_map(|dialect| dialect.api().paths.non_model).any(|end| path.ends_with(end))
        || bedrock::invokes_other_service(path)
}

/// Whether the user's own additions to a request's body must leave this key alone.
pub fn is_reserved_key(key: &str) -> bool {
    Dialect::ALL.into_iter().any(|dialect| dialect.api().reserved_keys.contains(&key))
}

/// Whether the start of a text, which may break off anywhere, is that of a request.
pub(crate) fn starts_like_request(head: &str) -> bool {
    let has_list = |key: &str| {
        let quoted = format!("\"{key}\"");
        head.split(&quoted).skip(1).any(|rest| rest.trim_start().trim_prefix(':').trim_start().starts_with('['))
    };
    head.starts_with('{') && Dialect::ALL.into_iter().any(|dialect| has_list(dialect.api().reader.history_key))
}

/// The kind of an error, as a response's header names it.
pub struct ErrorHeader<'a> {
    pub name: &'static str,
    pub kind: &'a str,
}

pub fn error_header<'a>(value_of: impl Fn(&str) -> Option<&'a str>) -> Option<ErrorHeader<'a>> {
    let mut names = Dialect::ALL.into_iter().filter_map(|dialect| dialect.api().error_header);
    names.find_map(|name| Some(ErrorHeader { name, kind: value_of(name)?.split(':').next()? }))
}

/// An event that came inside an envelope.
pub struct UnwrappedEvent {
    /// Its `framed` puts the event back into one.
    pub dialect: Dialect,
    pub event: String,
}

/// `None` if the frame with this name and payload is no envelope.
pub fn unwrap_event(name: Option<&str>, payload: &str) -> Option<UnwrappedEvent> {
    Dialect::ALL.into_iter().find_map(|dialect| {
        let event = (dialect.api().unwrap_event?)(name?, payload)?;
        Some(UnwrappedEvent { dialect, event: String::from_utf8_lossy_owned(event) })
    })
}

/// What the value of a key in an event is. See [`EventKeys`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRole {
    Hidden,
    Input,
    ProseOrInput,
    Format,
    Prose,
}

/// If dialects disagree on a key, it is hidden before it is anything else.
pub fn key_role(key: &str) -> Option<KeyRole> {
    let is_among = |list: fn(&EventKeys) -> &[&str]| {
        Dialect::ALL.into_iter().any(|dialect| list(&dialect.api().event_keys).contains(&key))
    };
    if is_among(|keys| keys.hidden) {
        Some(KeyRole::Hidden)
    } else if is_among(|keys| keys.input) {
        Some(KeyRole::Input)
    } else if is_among(|keys| keys.prose_or_input) {
        Some(KeyRole::ProseOrInput)
    } else if is_among(|keys| keys.format) {
        Some(KeyRole::Format)
    } else if is_among(|keys| keys.prose) {
        Some(KeyRole::Prose)
    } else {
        None
    }
}

/// The keys that hold an event's content, the most informative first. With no dialect, those of all.
pub fn content_keys(dialect: Option<Dialect>) -> impl Iterator<Item = &'static str> {
    let dialects = Dialect::ALL.into_iter().filter(move |other| dialect.is_none_or(|dialect| dialect == *other));
    dialects.flat_map(|dialect| dialect.api().event_keys.content).copied()
}

/// A source that a text block cites, as the provider gave it. Its URL may be anything.
#[derive(Clone, Debug, PartialEq)]
pub struct CitedSource {
    pub title: Option<String>,
    pub url: Option<String>,
    pub page: Option<u64>,
    pub quote: Option<String>,
}

/// From a text block's provider fields, where every decoder keeps them under one key.
pub fn cited_sources(fields: &Fields) -> Vec<CitedSource> {
    member::<Vec<Value>>(fields, "citations").unwrap_or_default().iter().map(cited_source).collect()
}

fn cited_source(citation: &Value) -> CitedSource {
    let values = |paths: fn(&CitationPaths) -> &[&str]| {
        let paths = Dialect::ALL.into_iter().flat_map(move |dialect| paths(&dialect.api().citations));
        paths.filter_map(|path| citation.pointer(path))
    };
    let text = |paths| values(paths).find_map(Value::as_str).map(str::to_owned);
    CitedSource {
        title: text(|paths| paths.title),
        url: text(|paths| paths.url),
        page: values(|paths| paths.page).find_map(Value::as_u64),
        quote: text(|paths| paths.quote),
    }
}
