//! Tells a cassette by the keys that it opens with.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

/// A list of interactions, an item of one that was copied by itself, or httpmock's first document.
static YAML: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let next_line = r"[ \t]*(?:#.*)?[\r\n](?:\s|#.*)*";
    let fields = "body|parsed_body|method|ur[il]|headers?|proto|scheme|host|port|path|query_param";
    let list = format!(r"(?:http_)?interactions:(?:[ \t]*\[(?:\]|\s*\{{)|(?: &\S+)?{next_line}-\s)");
    let item = format!(r"(?:- +(?:id: \d+\s+)?)?(?:request|when):{next_line}(?:{fields}):");
    Regex::new(&format!(r"(?mR-u)^ *(?:{list}|{item})")).ok()
});
static JSON: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let scalars = r#"(?:"[^"]*"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,\s*)*"#;
    let first = r#"(?:\]|\{\s*(?:"id"\s*:\s*\d+\s*,\s*)?"(?:request|response|recorded_at)")"#;
    Regex::new(&format!(r#"(?mR-u)^[ \t]*\{{\s*{scalars}"(?:http_)?interactions"\s*:\s*\[\s*{first}"#)).ok()
});
/// A key that is not indented and has an anchor, or has nothing but the lines below it.
static DEFINITION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?mR-u)^[\w.-]+:(?: +&|[ \t]*$)").ok());

/// Where the cassette starts in the first few thousand bytes of a file, if it is one.
pub fn find_start(head: &[u8]) -> Option<usize> {
    let find = |pattern: &LazyLock<Option<Regex>>, words: &[&str]| {
        // Compiling a pattern would be most of the time that a short stream takes.
        words.iter().find(|word| memmem::find(head, word.as_bytes()).is_some())?;
        Some(pattern.as_ref()?.find(head)?.start())
    };
    if let Some(start) = find(&JSON, &["interactions\""]) {
        return Some(start);
    }
    let start = find(&YAML, &["interactions:", "request:", "when:"])?;
    // The keys above matter only if they define anchors, and may as well be a reporter's own words.
    let above = &head[..start];
    let defines = memmem::find(above, b" &").is_some();
    Some(if defines && let Some(found) = DEFINITION.as_ref()?.find(above) { found.start() } else { start })
}
