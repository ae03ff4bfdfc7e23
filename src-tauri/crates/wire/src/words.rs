//! Quantities and excerpts as messages spell them.

/// `1 byte`, `1,204 bytes`.
pub fn count(number: usize, noun: &str) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and c`.
pub fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// `text` on one line, cut to `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        line.push('…');
    }
    line
}

/// Takes the last word off a text that ends in `…`, if it is long. Half a key could not be masked later.
pub fn without_cut_word(text: String) -> String {
    const SHORT_WORD_BYTES: usize = 8;
    let Some(cut) = text.strip_suffix('…') else { return text };
    let kept = cut.trim_end_matches(|char: char| char.is_ascii_alphanumeric() || "-_+/.".contains(char));
    if cut.len() - kept.len() <= SHORT_WORD_BYTES { text } else { format!("{kept}…") }
}

/// An [`excerpt`] in quotation marks.
pub fn quote(text: &str, most: usize) -> String {
    format!("“{}”", excerpt(text, most))
}

/// Whether a body is a web page, as a proxy or a wrong URL answers with.
pub fn is_page(body: impl AsRef<[u8]>) -> bool {
    body.as_ref().trim_ascii_start().starts_with(b"<")
}

/// `text` ending in a full stop, so that another sentence can follow a provider's words.
pub fn sentence(text: &str) -> String {
    let text = text.trim();
    if text.ends_with(['.', '!', '?', '…', '。']) { text.to_owned() } else { format!("{text}.") }
}

/// As `String::from_utf8_lossy_owned`, but several times faster on a long text that is valid.
pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| error.into_utf8_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_group_digits_and_agree_with_their_noun() {
        let spelled = [1, 999, 1000, 1_234_567].map(|number| count(number, "byte"));
        assert_eq!(spelled, ["1 byte", "999 bytes", "1,000 bytes", "1,234,567 bytes"]);
    }

    #[test]
    fn a_long_word_that_was_cut_goes_whole() {
        let cut = ["KEY=sk-0123456789…", "a short wo…", "sk-0123456789"].map(|text| without_cut_word(text.into()));
        assert_eq!(cut, ["KEY=…", "a short wo…", "sk-0123456789"]);
    }

    #[test]
    fn an_excerpt_is_one_line_of_whole_characters() {
        assert_eq!(excerpt(" 東京\r\n 😀 tower", 4), "東京 😀…");
    }
}
