//! Where a request goes. That depends on the address that its client was given, and never on whose key it seems to
//! carry, so no request can take one vendor's key to another.

use std::path::PathBuf;
use std::sync::OnceLock;

use blockstop_recording::redact::secrets::key_from_environment;
use blockstop_wire::dialect::{bedrock, vertex};
use http::request::Parts;
use url::Url;

use super::signature::ClientSignature;
use crate::base_url::add_anthropic_version;
use crate::net::client::verbatim_client;

const NO_PROXY: &str = "The tap is no general proxy. Use its address as the base URL.";
const NO_ROUTE: &str = "The tap has no API at this path. Use the whole base URL that the program was given.";

/// One upstream, and the first part of the paths that lead to it.
#[derive(Debug)]
pub struct Route {
    /// Such as `/openai`, which is taken off. Empty if the route has the whole port.
    pub prefix: String,
    /// The upstream's scheme, host and port.
    pub host: String,
    /// What the upstream's API lies under. A client may leave it out of its base URL, or have it there.
    pub path: String,
    pub completion: Completion,
    /// Whether a request with the user's own AWS signature is signed again.
    pub signs: bool,
    client: OnceLock<Result<reqwest::Client, String>>,
}

/// What an SDK does for its vendor's own address, and stops doing once it is given another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    None,
    /// opencode and the AI SDK put `/v1` before Anthropic's `/messages`.
    AnthropicVersion,
    /// Each region has its host, and a signature names the region.
    BedrockRegion,
    /// Each location has its host, and the path names the location.
    VertexLocation,
}

/// A request's upstream.
pub struct Target {
    pub url: Url,
    pub client: reqwest::Client,
    pub signs: bool,
}

/// Why a request has no upstream, with the status to answer it with.
#[derive(Debug, PartialEq)]
pub struct Unrouted(pub u16, pub String);

pub struct Routes(pub Vec<Route>);

impl Routes {
    pub fn target(&self, request: &Parts) -> Result<Target, Unrouted> {
        let (route, url) = self.find(request)?;
        let client = route.client().map_err(|why| Unrouted(502, why))?;
        Ok(Target { url, client, signs: route.signs })
    }

    pub(crate) fn find(&self, request: &Parts) -> Result<(&Route, Url), Unrouted> {
        let not_for_a_base_url = || Unrouted(400, NO_PROXY.into());
        let uri = &request.uri;
        let asked = uri.path_and_query().filter(|asked| uri.host().is_none() && asked.path().starts_with('/'));
        let asked = asked.ok_or_else(not_for_a_base_url)?.as_str();
        let found = self.0.iter().find_map(|route| Some((route, below(asked, &route.prefix)?)));
        let (route, rest) = found.ok_or_else(|| Unrouted(404, NO_ROUTE.into()))?;
        Ok((route, route.url_of(rest, request).ok_or_else(not_for_a_base_url)?))
    }
}

impl Route {
    /// For the whole port.
    pub fn only(upstream: &Url) -> Self {
        let path = upstream.path().trim_end_matches('/').to_owned();
        Self { path, signs: true, ..Self::under(String::new(), upstream, Completion::None, false) }
    }

    /// For a client whose base URL has the upstream's own path after `prefix`.
    pub fn under(prefix: String, upstream: &Url, completion: Completion, signs: bool) -> Self {
        let host = upstream.origin().ascii_serialization();
        Self { prefix, host, path: String::new(), completion, signs, client: OnceLock::new() }
    }

    /// Made at first use, since the trust store is slow to load and most programs use one route of many. It trusts
    /// the roots that the route's clients would have trusted on their own.
    pub(super) fn client(&self) -> Result<reqwest::Client, String> {
        let make = || {
            let variables = ["NODE_EXTRA_CA_CERTS"].into_iter().chain(self.signs.then_some("AWS_CA_BUNDLE"));
            let roots: Vec<_> = variables.filter_map(key_from_environment).map(PathBuf::from).collect();
            let host = Url::parse(&self.host).map_err(|error| error.to_string())?;
            verbatim_client(&host, &roots).map_err(|error| error.to_string())
        };
        self.client.get_or_init(make).clone()
    }

    fn url_of(&self, asked: &str, request: &Parts) -> Option<Url> {
        let path = if below(asked, &self.path).is_some() { "" } else { &self.path };
        let host = match self.completion {
            Completion::BedrockRegion => ClientSignature::of(&request.headers)
                .map(|signature| bedrock::url_in(&signature.region))
                .filter(|host| bedrock::region_of(host).is_some()),
            Completion::VertexLocation => vertex::host_for(asked),
            Completion::None | Completion::AnthropicVersion => None,
        };
        let mut url = Url::parse(&format!("{}{path}{asked}", host.as_ref().unwrap_or(&self.host))).ok()?;
        if self.completion == Completion::AnthropicVersion {
            add_anthropic_version(&mut url);
        }
        Some(url)
    }
}

/// What follows `folder` in a path with its query.
fn below<'a>(asked: &'a str, folder: &str) -> Option<&'a str> {
    asked.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}
