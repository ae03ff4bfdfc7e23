//! Finds every base URL that a command might use, and sends each to `--upstream` if that is meant for it.

use std::ffi::OsString;

use strum::VariantArray;
use url::Url;

use super::agents::{claude_code, codex, opencode};
use super::base_url::{BaseUrl, Service, Setting, Untouched};
use super::command_line::{Agent, program_at, words_of};
use super::surroundings::{Surroundings, parse_json};
use super::variables::{EnvFiles, known_variables};

/// For a tap inside a tap, since an agent's options are not inherited as variables are. It holds each of these
/// settings' prefix and the address that it was given, as a JSON object.
pub(super) const OUTER_VARIABLE: &str = "BLOCKSTOP_AGENT_URLS";

#[derive(Debug, Default)]
pub struct Discovered {
    pub base_urls: Vec<BaseUrl>,
    pub untouched: Vec<Untouched>,
}

/// With `upstream` on a vendor's own host, that vendor's API goes there. With any other, every API does.
pub fn discover(command: &[OsString], around: &Surroundings, upstream: Option<&Url>) -> Discovered {
    let mut discovered = Discovered::default();
    let mut candidates = Vec::new();
    let files = EnvFiles::read(around);
    for variable in known_variables(around) {
        let rival = variable.rival(around, &files).map(|because| Untouched { variable: variable.name, because });
        match variable.base_url(around) {
            Some(Ok(found)) => candidates.push((found, rival)),
            Some(Err(untouched)) => discovered.untouched.push(untouched),
            None => {}
        }
    }
    let words = words_of(command);
    let codex_at = program_at(&words).filter(|at| Agent::named(&words[*at]) == Some(Agent::Codex));
    let codex_arguments = codex_at.map_or_default(|at| &words[at + 1..]);
    candidates.extend(claude_code::base_urls(around));
    candidates.extend(codex::base_urls(around, codex_arguments).into_iter().map(|found| (found, None)));
    candidates.extend(opencode::base_urls(around).into_iter().map(|found| (found, None)));

    let outer = parse_json(around.variable(OUTER_VARIABLE).unwrap_or_default());
    for (mut found, mut untouched) in candidates {
        if !matches!(found.setting, Setting::Variable(_))
            && let Some(url) = outer[found.prefix()].as_str().and_then(|url| Url::parse(url).ok())
        {
            (found.url, untouched) = (url, None);
        }
        if let Some(upstream) = upstream.filter(|upstream| is_meant_for(found.service, upstream)) {
            found.url = as_base_url(upstream, found.holds_version);
            found.is_usual = false;
            untouched = None;
        }
        match untouched {
            Some(untouched) => discovered.untouched.push(untouched),
            None => discovered.base_urls.push(found),
        }
    }
    discovered
}

fn is_meant_for(service: Service, upstream: &Url) -> bool {
    service.owns(upstream) || !Service::VARIANTS.iter().any(|other| other.owns(upstream))
}

/// One upstream serves clients that want `/v1` in their base URL and clients that add a version themselves.
fn as_base_url(upstream: &Url, holds_version: bool) -> Url {
    let path = upstream.path().trim_end_matches('/');
    let mut url = upstream.clone();
    url.set_path(match (holds_version, path) {
        (true, "") => "/v1",
        (true, path) => path,
        (false, path) => path.trim_suffix("/v1").trim_suffix("/v1beta"),
    });
    url
}
