//! The tap for a command: a route to each of its base URLs, and one capture.

use std::ffi::OsString;

use url::Url;

use super::base_url::{BaseUrl, Service};
use super::name::capture_name;
use super::surroundings::Surroundings;
use crate::listeners::tap::TapPlan;
use crate::listeners::tap::routes::{Completion, Route, Routes};

pub fn plan(command: &[OsString], base_urls: &[BaseUrl], upstream: Option<&Url>, around: &Surroundings) -> TapPlan {
    let routes = base_urls.iter().map(|base_url| {
        let is_named = upstream.is_some_and(|upstream| upstream.origin() == base_url.url.origin());
        let signs = base_url.service == Service::Bedrock;
        Route::under(base_url.prefix(), &base_url.url, completion(base_url, is_named), signs)
    });
    TapPlan {
        name: Some(capture_name(command, around)),
        upstream: upstream.map_or("the program's providers".into(), Url::to_string),
        routes: Routes(routes.collect()),
    }
}

/// `is_named` if its server is the one in `--upstream`.
fn completion(base_url: &BaseUrl, is_named: bool) -> Completion {
    let is_vendors = base_url.service.owns(&base_url.url);
    match base_url.service {
        Service::Anthropic if !base_url.holds_version && (is_vendors || is_named) => Completion::AnthropicVersion,
        Service::Bedrock if base_url.is_usual => Completion::BedrockRegion,
        Service::Vertex if base_url.is_usual => Completion::VertexLocation,
        _ => Completion::None,
    }
}

#[cfg(test)]
mod tests;
