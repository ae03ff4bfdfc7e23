//! Where a recorded request goes when it is sent again, and with what. Its own path only picks among its API's
//! operations, so nothing in a file leads anywhere else.

use super::changes::{ChangeError, RequestChanges, rewritten};
use super::parts::RequestParts;
use super::provider_tools::provider_tools;
use crate::dialect::{Dialect, vertex};
use crate::json::Json;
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
    /// Its tool choice leaves the model no way but to make a call.
    pub demands_call: bool,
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
        let model = changes.model.clone().or(recorded.settings.model);
        let inner = api.resend.wrapper.and_then(|key| recorded.members.raw(key)).map(|inner| inner.get());
        let path = self.path_for(dialect, model.as_deref().unwrap_or_default());
        let is_in_path = (api.paths.model_in)(&self.path_for(dialect, "model")).is_some();

        let sent = read_request(&path, inner.unwrap_or(self.body)).ok_or(ChangeError::Unreadable)?;
        let mut body = changes.applied_to(&sent)?;
        let lacks_model = !is_in_path && model != sent.members.string("model") && !changes.patch.contains_key("model");
        if lacks_model || api.resend.foreign_keys.iter().any(|key| sent.members.has(key)) {
            body = rewritten(&body, |fields| {
                fields.retain(|key, _| !api.resend.foreign_keys.contains(&key.as_str()));
                if lacks_model {
                    fields.insert("model".into(), Json::of(&model));
                }
            })?;
        }
        // A server with one model takes a request that names none, but a path must have one.
        let model = model.filter(|_| is_in_path).unwrap_or_default();
        if is_in_path && model.trim_matches('.').is_empty() {
            return Err(ChangeError::NoModel);
        }

        let sent = read_request(&path, &body).ok_or(ChangeError::Unreadable)?;
        let mut tools: Vec<_> = provider_tools(&sent.members).iter().map(|tool| excerpt(&tool.name, 40)).collect();
        tools.sort_unstable();
        tools.dedup();
        let demands_call =
            matches!(&sent.settings.tool_policy, ToolPolicy::Allowed { choice, .. } if *choice != ToolChoice::Auto);
        let model = if is_in_path { model } else { sent.settings.model.unwrap_or_default() };
        Ok(VariedRequest { path, body, model, provider_tools: tools, demands_call })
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
