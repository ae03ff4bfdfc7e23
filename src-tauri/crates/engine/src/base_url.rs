//! The addresses that users give for a provider or a server.

use url::{Host, Url};

use crate::error::{Error, Result};

pub fn parse_base_url(text: &str) -> Result<Url> {
    let text = text.trim();
    if !["http://", "https://"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme)) {
        return Err(Error::BaseUrl("it must start with https:// or http://".into()));
    }
    let url = Url::parse(text).map_err(|error| Error::BaseUrl(error.to_string()))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::BaseUrl("it holds a user name or password; give the credential as the key instead".into()));
    }
    Ok(url)
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// For the request of a client that puts `/v1` before Anthropic's `/messages` only with the vendor's own address.
pub(crate) fn add_anthropic_version(url: &mut Url) {
    if let Some(base) = url.path().strip_suffix("/messages").filter(|base| !base.ends_with("/v1")) {
        url.set_path(&format!("{base}/v1/messages"));
    }
}
