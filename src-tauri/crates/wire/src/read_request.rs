//! Reads a recorded request in whichever dialect it is in.
//!
//! A tap or a file may have any path, or none, so the path is only one sign of the dialect. It decides unless the
//! body's tools or calls are plainly another dialect's. With no known path, the body's own members decide.

use std::cmp::Reverse;

use crate::dialect::{Dialect, expected_deviations};
use crate::object::Object;
use crate::request::{RequestInfo, SentHistory, SentSettings};

pub struct SentRequest<'a> {
    pub dialect: Dialect,
    pub settings: SentSettings<'a>,
    pub history: SentHistory<'a>,
    /// It goes on from history that the provider keeps.
    pub has_stored_history: bool,
    pub body: &'a str,
    pub(crate) members: Object<'a>,
}

impl SentRequest<'_> {
    /// The id under which the provider keeps its history, across responses.
    pub fn conversation(&self) -> Option<String> {
        self.members.string("conversation").or_else(|| self.members.object("conversation")?.string("id"))
    }
}

/// `None` if the body is no request to a model. `path` is empty if it is not known.
pub fn read_request<'a>(path: &str, text: &'a str) -> Option<SentRequest<'a>> {
    let body = Object::parse(text)?;
    let candidates = by_tools(candidates(path, &body), &body);
    let dialect = by_messages(&candidates, &body).or(candidates.first().copied())?;
    let history = (dialect.api().reader.history)(&body);
    let settings = settings(dialect, path, &body);
    let has_stored_history =
        settings.continues.is_some() || dialect.api().checks.stored_history_keys.iter().any(|key| body.has(key));
    Some(SentRequest { dialect, settings, history, has_stored_history, body: text, members: body })
}

/// Like [`read_request`], but passes over the history once, without reading or copying it.
pub fn read_request_info(path: &str, body: &str) -> Option<RequestInfo> {
    let body = Object::parse(body)?;
    let dialect = *by_tools(candidates(path, &body), &body).first()?;
    Some(settings(dialect, path, &body).into())
}

/// All that a body with no path fits equally well.
pub(crate) fn likeliest_dialects(text: &str) -> Vec<Dialect> {
    let body = Object::parse(text).unwrap_or_default();
    let mut candidates = by_tools(candidates("", &body), &body);
    let owner = by_messages(&candidates, &body);
    let most = candidates.first().map(|dialect| own_keys(*dialect, &body));
    candidates.retain(|dialect| owner.map_or(Some(own_keys(*dialect, &body)) == most, |owner| owner == *dialect));
    candidates
}

fn own_keys(dialect: Dialect, body: &Object) -> usize {
    dialect.api().reader.own_keys.iter().filter(|key| body.has(key)).count()
}

fn settings<'a>(dialect: Dialect, path: &str, body: &Object<'a>) -> SentSettings<'a> {
    let mut settings = (dialect.api().reader.settings)(body);
    settings.model = settings.model.or_else(|| (dialect.api().paths.model_in)(path));
    settings.expected = expected_deviations(path, body);
    settings
}

/// The dialects that the body could be in, the likeliest first.
fn candidates(path: &str, body: &Object) -> Vec<Dialect> {
    let by_path = Dialect::for_path(path);
    let mut candidates: Vec<_> =
        Dialect::ALL.into_iter().filter(|dialect| (dialect.api().reader.is_request)(body)).collect();
    candidates.sort_by_key(|dialect| Reverse((by_path == Some(*dialect), own_keys(*dialect, body))));
    candidates
}

/// Narrows them to those whose form of tools the body has, if it has any's.
fn by_tools(candidates: Vec<Dialect>, body: &Object) -> Vec<Dialect> {
    let owners: Vec<_> =
        candidates.iter().copied().filter(|dialect| (dialect.api().reader.has_own_tools)(body)).collect();
    if owners.is_empty() { candidates } else { owners }
}

/// Goes by the first message that only some dialect could have sent.
fn by_messages(candidates: &[Dialect], body: &Object) -> Option<Dialect> {
    let [likeliest, _, ..] = candidates else { return None };
    let owner = |item: &Object| candidates.iter().copied().find(|dialect| (dialect.api().reader.is_own_item)(item));
    let mut messages = body.objects(likeliest.api().reader.history_key);
    messages.find_map(|message| owner(&message).or_else(|| message.listed_objects().find_map(|block| owner(&block))))
}
