//! The keys that this process knows of, and which values count as one.

use std::path::Path;
use std::sync::Arc;

use blockstop_wire::Dialect;
use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use url::Url;

use super::credentials::credential_fields;
use super::keys::KnownKeys;

/// How the stand-in for a key in a base URL's path begins.
const STAND_IN: &str = "~key-";

pub fn names_a_credential(name: &str) -> bool {
    const WORDS: [&str; 10] =
        ["auth", "authorization", "key", "apikey", "token", "secret", "password", "pat", "sig", "signature"];
    /// `AUTH_DIR` and `TOKEN_TYPE` are about a credential, and hold none.
    const ENDINGS: [&str; 12] = [
        "dir",
        "directory",
        "folder",
        "path",
        "file",
        "mode",
        "type",
        "method",
        "encoding",
        "provider",
        "name",
        "host",
    ];
    let name = name.to_ascii_lowercase();
    let mut words = name.split(['-', '_']);
    words.clone().any(|word| WORDS.contains(&word)) && !words.next_back().is_some_and(|last| ENDINGS.contains(&last))
}

pub fn key_from_environment(variable: &str) -> Option<String> {
    Some(std::env::var(variable).ok()?.trim().to_owned()).filter(|key| !key.is_empty())
}

/// A path that exists, or a URL with no user, path or query.
fn is_address(value: &str) -> bool {
    let is_bare = |url: Url| {
        url.has_host() && !url.authority().contains('@') && matches!(&url[url::Position::BeforePath..], "" | "/")
    };
    let in_home = value.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.as_deref().unwrap_or(Path::new(value)).exists() || Url::parse(value).is_ok_and(is_bare)
}

#[derive(Default)]
pub struct Secrets(RwLock<Arc<KnownKeys>>);

impl Secrets {
    pub fn from_environment() -> Self {
        let secrets = Self::default();
        let variables = Dialect::ALL
            .iter()
            .map(|dialect| dialect.vendor().key_variable)
            .chain(["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]);
        variables.filter_map(key_from_environment).for_each(|key| secrets.learn(&key));
        secrets
    }

    /// These keys, and the credentials that a request of someone else's carries, which may be echoed in its bodies.
    pub fn with_request<'a>(
        &self,
        url: Option<&Url>,
        headers: impl Iterator<Item = (&'a str, &'a str)>,
        body: &str,
    ) -> Arc<KnownKeys> {
        let secrets = Self(RwLock::new(self.known()));
        headers.for_each(|(name, value)| secrets.learn_named(name, value));
        url.into_iter().flat_map(Url::query_pairs).for_each(|(name, value)| secrets.learn_named(&name, &value));
        credential_fields(body).for_each(|value| secrets.learn_value(&value));
        secrets.known()
    }

    /// As they are now.
    pub fn known(&self) -> Arc<KnownKeys> {
        self.0.read().clone()
    }

    pub fn learn(&self, key: &str) {
        Arc::make_mut(&mut self.0.write()).add(key);
    }

    /// Learns the value of a header, a query or a variable only if its name says that it is a credential, since masking
    /// a host or a version would damage ordinary text. A URL's password is one under any name.
    pub fn learn_named(&self, name: &str, value: &str) {
        if names_a_credential(name) {
            self.learn_value(value);
        }
        if name.eq_ignore_ascii_case("sec-websocket-protocol") {
            self.learn_subprotocols(value);
        }
        if name.eq_ignore_ascii_case("cookie") {
            let cookies = value.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            let is_login = |name: &str| names_a_credential(name) || name.to_ascii_lowercase().contains("sess");
            cookies.filter(|(name, _)| is_login(name)).for_each(|(_, value)| self.learn_value(value));
        }
        if value.contains('@')
            && let Some(password) = Url::parse(value).ok().as_ref().and_then(Url::password)
        {
            self.learn(password);
        }
    }

    /// A client that cannot set headers offers its key as a subprotocol: `api-key.KEY`, or `token, KEY`.
    fn learn_subprotocols(&self, offered: &str) {
        let mut follows_name = false;
        for protocol in offered.split(',').map(str::trim) {
            let is_name = |name: &str| names_a_credential(name) || name.eq_ignore_ascii_case("bearer");
            match protocol.split_once('.') {
                _ if follows_name => self.learn(protocol),
                Some((name, key)) if is_name(name) => self.learn(key),
                _ => {}
            }
            follows_name = !protocol.contains('.') && is_name(protocol);
        }
    }

    /// It may be `Bearer KEY`.
    fn learn_value(&self, value: &str) {
        if !is_address(value) {
            self.learn(value.rsplit(' ').next().unwrap_or(value));
        }
    }

    pub fn mask(&self, text: String) -> String {
        self.known().mask(text)
    }

    /// A base URL as it may be stored. Unlike a mask, the stand-in for a key leads back to that key, for this host alone.
    pub fn hidden_in_path(&self, url: &Url) -> Url {
        self.replace_in_path(url, |path, key, stand_in| path.replace(key, stand_in))
    }

    /// `None` if a key is not at hand.
    pub fn restored_in_path(&self, url: &Url) -> Option<Url> {
        let restored = self.replace_in_path(url, |path, key, stand_in| path.replace(stand_in, key));
        (!restored.path().contains(STAND_IN)).then_some(restored)
    }

    fn replace_in_path(&self, url: &Url, replace: impl Fn(&str, &str, &str) -> String) -> Url {
        let mut url = url.clone();
        for key in self.known().iter() {
            let digest = Sha256::digest(format!("{} {key}", url.origin().ascii_serialization()));
            url.set_path(&replace(url.path(), key, &format!("{STAND_IN}{}", hex::encode(&digest[..4]))));
        }
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_secret_by_its_name_unless_it_is_an_address() {
        for (name, value, is_masked) in [
            ("GITHUB_TOKEN", "ghp_0123456789", true),
            ("AUTH_URL", "https://login.example.test/t0ken", true),
            ("DATABASE_URL", "postgres://me:hunter2hunter2@127.0.0.1/db", true),
            ("AUTH_URL", "https://login.example.test/", false),
            ("Cookie", "theme=midnight-blue", false),
            ("SSH_AUTH", env!("CARGO_MANIFEST_DIR"), false),
            ("AUTH_DIR", "/not/made/yet/2027", false),
            ("TOKEN_ENCODING", "cl100k_base", false),
        ] {
            let secrets = Secrets::default();
            secrets.learn_named(name, value);
            assert_eq!(secrets.mask(value.into()) != value, is_masked, "{name}={value}");
        }
    }

    #[test]
    fn a_key_in_a_path_comes_back_for_its_own_host_only() {
        let (secrets, url) = (Secrets::default(), Url::parse("http://127.0.0.1/sk-abc-123456/v1").unwrap());
        secrets.learn("sk-abc-123456");
        let mut hidden = secrets.hidden_in_path(&url);
        assert!(!hidden.as_str().contains("123456") && secrets.restored_in_path(&hidden).unwrap() == url);
        hidden.set_port(Some(9)).unwrap();
        assert!(secrets.restored_in_path(&hidden).is_none());
    }

    #[test]
    fn a_cookie_that_signs_in_is_a_secret() {
        let secrets = Secrets::default();
        secrets.learn_named("cookie", "theme=midnight-blue; session_id=0123456789abcdef");
        let masked = secrets.mask("midnight-blue 0123456789abcdef".into());
        assert!(masked.starts_with("midnight-blue") && !masked.contains("0123456789"), "{masked}");
    }
}
