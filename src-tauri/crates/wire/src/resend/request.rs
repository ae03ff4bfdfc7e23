//! Where a recorded request goes when it is sent again, and with what. Its own path only picks among its API's
//! operations, so nothing in a file leads anywhere else.

use super::changes::{ChangeError, RequestChanges, rewritten};
use super::parts::RequestParts;
use super::provider_tools::{SEARCHING_MODEL, provider_tools};
use crate::dialect::{Dialect, vertex};
use crate::fields;
use crate::json::{Json, merge};
use crate::read_request::{likeliest_dialects, read_request};
use crate::request::{ToolChoice, ToolPolicy};
use crate::words::excerpt;

#[derive(Clone, Copy)]
pub struct RecordedRequest<'a> {
    /// Empty if it is not known.
    pub path: &'a str,
    pub body: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct VariedRequest {
    /// To follow the base URL's own path.
    pub path: String,
    pub body: String,
    pub model: String,
    /// What it would have the provider run, each name once.
    pub provider_tools: Vec<String>,
    pub choice: ToolChoice,
}

impl RecordedRequest<'_> {
    /// The APIs that it may be sent in: that of its path, or with none all that its body fits equally well.
    pub fn dialects(self) -> Vec<Dialect> {
        let by_body = likeliest_dialects(self.body);
        Dialect::for_path(self.path).filter(|_| !by_body.is_empty()).map_or(by_body, |dialect| vec![dialect])
    }

    pub fn parts(self) -> RequestParts {
        read_request(self.path, self.body).as_ref().map_or_default(RequestParts::of)
    }

    pub fn varied(self, dialect: Dialect, changes: &RequestChanges) -> Result<VariedRequest, ChangeError> {
        let (api, recorded) = (dialect.api(), read_request(self.path, self.body).ok_or(ChangeError::Unreadable)?);
        let patched = changes.patch.get("model").and_then(Json::read::<String>);
        let mut model = patched.or(changes.model.clone()).or(recorded.settings.model);
        if changes.without_provider_tools {
            model = model.map(|model| model.trim_suffix(SEARCHING_MODEL).to_owned());
        }
        let path = self.path_for(dialect, model.as_deref().unwrap_or_default());
        let is_in_path = (api.paths.model_in)(&self.path_for(dialect, "model")).is_some();
        // A server with one model takes a request that names none, but a path must have one.
        if is_in_path && model.as_deref().unwrap_or_default().trim_matches('.').is_empty() {
            return Err(ChangeError::NoModel);
        }

        let inner = api.resend.wrapper.and_then(|key| recorded.members.raw(key)).map(|inner| inner.get());
        let sent = read_request(&path, inner.unwrap_or(self.body)).ok_or(ChangeError::Unreadable)?;
        let in_body = sent.members.has("model") || !is_in_path;
        let is_model_new = changes.patch.contains_key("model") || in_body && model != sent.members.string("model");
        let mut body = changes.applied_to(&sent)?;
        if is_model_new || api.resend.foreign_keys.iter().any(|key| sent.members.has(key)) {
            body = rewritten(&body, |fields| {
                merge(fields, &fields! { "model": model.as_ref().filter(|_| in_body) });
                fields.retain(|key, _| !api.resend.foreign_keys.contains(&key.as_str()));
            })?;
        }

        let (sent, model) = (read_request(&path, &body).ok_or(ChangeError::Unreadable)?, model.unwrap_or_default());
        let mut tools: Vec<_> = provider_tools(&sent.members).iter().map(|tool| excerpt(&tool.name, 40)).collect();
        if model.ends_with(SEARCHING_MODEL) {
            tools.push(SEARCHING_MODEL.into());
        }
        tools.sort_unstable();
        tools.dedup();
        let choice = match sent.settings.tool_policy {
            ToolPolicy::Allowed { choice, .. } => choice,
            ToolPolicy::Forbidden => ToolChoice::Auto,
        };
        Ok(VariedRequest { path, body, model, provider_tools: tools, choice })
    }

    /// The operation is the recorded one, so a request that was not streamed is not now.
    fn path_for(self, dialect: Dialect, model: &str) -> String {
        let paths = &dialect.api().paths;
        let usual = (paths.for_model)(model);
        let mut others = paths.reply.iter().skip(1).filter(|end| !vertex::is_operation(end));
        let other = others.find(|end| self.path.ends_with(*end));
        match (other, paths.reply.first().and_then(|streamed| usual.rsplit_once(streamed))) {
            (Some(other), Some((start, _))) => format!("{start}{other}"),
            _ => usual,
        }
    }
}
