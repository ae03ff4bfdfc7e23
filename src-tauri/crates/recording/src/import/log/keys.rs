//! The credentials that a log's own lines show, which a provider's error may echo.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::redact::secrets::Secrets;

/// Past this many, a log is about something else, and masking them all would be slow.
const MOST_KEYS: usize = 64;

/// Learns from headers and variables, such as `-H "x-api-key: …"` and `export OPENAI_API_KEY=…`.
pub fn learn_keys(line: &[u8], secrets: &Secrets) {
    static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let name = "authorization|api[-_]?key|auth_token|bearer_token_bedrock";
        Regex::new(&format!(r#"(?i-u)(?:{name})["']?\s*[:=,]\s*b?["']?(?:bearer\s+)?([\w.~+/=-]{{16,}})"#)).ok()
    });
    for found in NAMED.iter().flat_map(|named| named.captures_iter(line)) {
        let key = String::from_utf8_lossy(&found[1]);
        // Code has names there, such as `settings.openai_api_key`.
        if key.contains(|char: char| char.is_ascii_digit()) && secrets.known().iter().count() < MOST_KEYS {
            secrets.learn(&key);
        }
    }
}
