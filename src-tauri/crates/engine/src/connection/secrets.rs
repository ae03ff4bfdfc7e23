//! The keys that this process knows of, so that none of them is ever written to the store.
//!
//! Masking keeps lengths, which keeps every offset into a recording true.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::{Dialect, frame};
use memchr::memmem;
use parking_lot::RwLock;
use url::Url;

use crate::recording::{Headers, credential_fields};

/// Left readable: enough to tell which kind of key it was, and to keep a JSON escape before it whole.
const SHOWN: usize = 3;

pub(crate) fn names_a_credential(name: &str) -> bool {
    const WORDS: [&str; 10] =
        ["auth", "authorization", "key", "apikey", "token", "secret", "password", "pat", "sig", "signature"];
    name.to_ascii_lowercase().split(['-', '_']).any(|word| WORDS.contains(&word))
}

#[derive(Default)]
pub(crate) struct Secrets(RwLock<Vec<String>>);

impl Secrets {
    pub fn from_environment() -> Self {
        let secrets = Self::default();
        let variables = Dialect::ALL
            .iter()
            .map(|dialect| dialect.vendor().key_variable)
            .chain(["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]);
        variables.filter_map(super::keys::from_environment).for_each(|key| secrets.learn(&key));
        secrets
    }

    /// The credentials that a request of someone else's carries, which may be echoed in its bodies.
    pub fn of_request<'a>(url: Option<&Url>, headers: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let secrets = Self::default();
        headers.for_each(|(name, value)| secrets.learn_named(name, value));
        url.into_iter().flat_map(Url::query_pairs).for_each(|(name, value)| secrets.learn_named(&name, &value));
        secrets
    }

    /// Learns the values of a request body's own credential fields.
    pub fn learn_fields(&self, body: &str) {
        credential_fields(body).for_each(|value| self.learn(value));
    }

    pub fn mask_headers(&self, headers: &mut Headers) {
        headers.iter_mut().for_each(|(_, value)| *value = self.mask(std::mem::take(value)));
    }

    /// Local servers take any word as a key. Masking `ollama` or `test` would damage ordinary text.
    pub fn learn(&self, key: &str) {
        let has = |test: fn(&u8) -> bool| key.as_bytes().iter().any(test);
        let long_enough = key.len() >= 12 || key.len() >= 8 && has(u8::is_ascii_digit);
        let mut known = self.0.write();
        if long_enough && key.is_ascii() && has(u8::is_ascii_alphabetic) && !known.iter().any(|other| other == key) {
            known.push(key.to_owned());
        }
    }

    /// Learns a header's or a query's value only if its name says that it is a credential, since masking
    /// a host or a version would damage ordinary text. The value may be `Bearer KEY`.
    pub fn learn_named(&self, name: &str, value: &str) {
        if names_a_credential(name) {
            self.learn(value.rsplit(' ').next().unwrap_or(value));
        }
    }

    pub fn mask(&self, mut text: String) -> String {
        for key in self.0.read().iter() {
            if text.contains(key.as_str()) {
                text = text.replace(key, &format!("{}{}", &key[..SHOWN], "*".repeat(key.len() - SHOWN)));
            }
        }
        text
    }

    /// Returns how many leading bytes are safe to write: the rest may be the start of a key.
    pub fn mask_bytes(&self, bytes: &mut [u8]) -> usize {
        // Binary frames start with a zero, and are only ever written whole so that they can be sealed again.
        if !matches!(bytes, [0 | 1, ..]) {
            return self.mask_text(bytes);
        }
        let whole = frame::rewrite(bytes, |payload| self.mask_payload(payload));
        self.mask_text(&mut bytes[whole..]);
        whole
    }

    /// InvokeModel wraps each event in base64.
    fn mask_payload(&self, payload: &mut [u8]) {
        const MEMBER: &[u8] = b"\"bytes\":\"";
        if self.0.read().is_empty() {
            return;
        }
        self.mask_text(payload);
        let Some(start) = memmem::find(payload, MEMBER) else { return };
        let Some(encoded) = payload[start + MEMBER.len()..].split_mut(|byte| *byte == b'"').next() else { return };
        if let Ok(mut event) = BASE64_STANDARD.decode(&encoded) {
            self.mask_text(&mut event);
            // The length is unchanged, so it fits.
            let _ = BASE64_STANDARD.encode_slice(event, encoded);
        }
    }

    fn mask_text(&self, bytes: &mut [u8]) -> usize {
        let mut unsure = 0;
        for key in self.0.read().iter().map(String::as_bytes) {
            let found: Vec<_> = memmem::find_iter(bytes, key).collect();
            found.into_iter().for_each(|at| bytes[at + SHOWN..at + key.len()].fill(b'*'));
            unsure = (1..key.len()).rfind(|length| bytes.ends_with(&key[..*length])).unwrap_or(0).max(unsure);
        }
        bytes.len() - unsure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_key_is_held_back_until_the_rest_shows_what_it_is() {
        let secrets = Secrets::default();
        secrets.learn("sk-abc-123456");
        assert_eq!(secrets.mask_bytes(&mut b"bad key sk-abc".to_owned()), 8);
        let mut whole = b"sk-abc-123456 is bad".to_owned();
        assert_eq!(secrets.mask_bytes(&mut whole), whole.len());
        assert_eq!(&whole, b"sk-********** is bad");
    }

    #[test]
    fn a_placeholder_key_does_not_damage_text() {
        let secrets = Secrets::default();
        secrets.learn("ollama");
        assert_eq!(secrets.mask("run ollama".into()), "run ollama");
    }
}
