//! What may be done with text that a model, a tool or a file wrote.

use std::io::{self, BufWriter, Write};

/// Whether a link leads to the web or to mail, as opposed to a script, a file or another program.
pub fn is_safe_link(link: &str) -> bool {
    url::Url::parse(link).is_ok_and(|url| matches!(url.scheme(), "https" | "http" | "mailto"))
}

/// Whether a character could hide or reorder other text, or steer a terminal.
pub fn is_invisible(char: char) -> bool {
    char.is_control()
        || matches!(char, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(char, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` with such characters spelt as escapes. Line breaks and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for char in text.replace("\r\n", "\n").chars() {
        if is_invisible(char) && !matches!(char, '\n' | '\t') {
            shown.extend(char.escape_default());
        } else {
            shown.push(char);
        }
    }
    shown
}

/// Writes JSON with such characters as `\u` escapes. They can stand only inside a string, so the value is the same.
pub struct PrintableJson<'a> {
    out: &'a mut dyn Write,
    /// The start of a character that the last write ended in.
    partial: Vec<u8>,
}

impl<'a> PrintableJson<'a> {
    fn new(out: &'a mut dyn Write) -> Self {
        Self { out, partial: Vec::new() }
    }

    /// A serialiser writes a few bytes at a time, and each write is looked through. The caller must flush it.
    pub fn buffered(out: &'a mut dyn Write) -> BufWriter<Self> {
        BufWriter::with_capacity(64 << 10, Self::new(out))
    }

    fn write_text(&mut self, text: &str) -> io::Result<()> {
        let (mut from, mut next) = (0, 0);
        while let Some(at) = first_beyond_plain(text.as_bytes(), next)
            && let Some(char) = text[at..].chars().next()
        {
            next = at + char.len_utf8();
            if !is_invisible(char) {
                continue;
            }
            let found = &text[at..next];
            self.out.write_all(&text.as_bytes()[from..at])?;
            if found == "\r" {
                // It is white space between two tokens, and a terminal would write over the line.
                self.out.write_all(b" ")?;
            } else {
                found.encode_utf16().try_for_each(|unit| write!(self.out, "\\u{unit:04x}"))?;
            }
            from = next;
        }
        self.out.write_all(&text.as_bytes()[from..])
    }
}

/// Where the next carriage return, or character past `~`, starts.
fn first_beyond_plain(text: &[u8], from: usize) -> Option<usize> {
    Some(from + text[from..].iter().position(|&byte| byte == b'\r' || byte > b'~')?)
}

impl Write for PrintableJson<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut joined = std::mem::take(&mut self.partial);
        let all = if joined.is_empty() {
            bytes
        } else {
            joined.extend_from_slice(bytes);
            &joined
        };
        match str::from_utf8(all) {
            Ok(text) => self.write_text(text)?,
            Err(error) if error.error_len().is_none() => {
                let (whole, partial) = all.split_at(error.valid_up_to());
                self.write_text(&String::from_utf8_lossy(whole))?;
                self.partial = partial.to_vec();
            }
            Err(error) => return Err(io::Error::new(io::ErrorKind::InvalidData, error)),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A block of code in Markdown.
pub fn fenced(language: &str, text: &str) -> String {
    // Longer than any run inside, so that the text cannot end its own block.
    let fence = "`".repeat(text.split(|char| char != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    let language = if language.chars().all(char::is_alphanumeric) { language } else { "" };
    format!("{fence}{language}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_json_is_the_same_value_however_its_bytes_are_split() {
        let text: String = ('\0'..'\u{3100}').chain('\u{fe00}'..'\u{10010}').chain('\u{e0000}'..'\u{e0100}').collect();
        let json = format!("\r{}", serde_json::to_string(&text).unwrap());
        for size in [1, 2, 5, usize::MAX] {
            let mut out = Vec::new();
            let mut writer = PrintableJson::new(&mut out);
            json.as_bytes().chunks(size).for_each(|chunk| writer.write_all(chunk).unwrap());
            let written = String::from_utf8(out).unwrap();
            assert!(!written.contains(is_invisible));
            assert_eq!(serde_json::from_str::<String>(&written).unwrap(), text);
        }
    }
}
