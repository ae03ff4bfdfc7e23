//! The events of one call differ only in their fragment, which is a tenth of their text. Once one has been parsed, an
//! event with the same text around another string can only mean the same, so just that string is parsed.

use serde_json::value::RawValue;

use crate::event::BlockIndex;
use crate::json::TextPiece;

pub struct FragmentEnvelope {
    before: String,
    /// How many objects close after the fragment.
    braces: usize,
    index: BlockIndex,
}

impl FragmentEnvelope {
    /// `fragment` lies in `event`. `None` if a member follows it.
    pub fn around(fragment: &RawValue, event: &str, index: BlockIndex) -> Option<Self> {
        let span = event.substr_range(fragment.get())?;
        let (rest, braces) = without_closing(&event[span.end..]);
        rest.is_empty().then(|| Self { before: event[..span.start].to_owned(), braces, index })
    }

    pub fn open<'a>(&self, event: &'a str) -> Option<(BlockIndex, TextPiece<'a>)> {
        let (fragment, braces) = without_closing(event.strip_prefix(&self.before)?);
        // Read as bytes, a string may hold control characters, which the whole event may not.
        let is_plain = fragment.starts_with('"') && fragment.bytes().all(|byte| byte >= b' ');
        if braces != self.braces || !is_plain {
            return None;
        }
        Some((self.index, serde_json::from_str(fragment).ok()?))
    }
}

/// Takes the braces off the end, with the spaces that Anthropic pads them with, and counts them.
fn without_closing(text: &str) -> (&str, usize) {
    let closing = text.bytes().rev().take_while(|byte| matches!(byte, b'}' | b' '));
    let (length, braces) =
        closing.fold((0, 0), |(length, braces), byte| (length + 1, braces + usize::from(byte == b'}')));
    (&text[..text.len() - length], braces)
}

#[cfg(test)]
mod tests {
    use crate::Pipeline;

    /// The call's text and the findings, with the first fragment's event in one spelling or the other.
    fn read(first_is_alike: bool, rest: &str) -> String {
        let before = r#"{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"#;
        let start = r#"{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"a"}}"#;
        let first = if first_is_alike { format!(r#"{before}"x"}}}} "#) } else { format!(r#"{before} "x"}}}}"#) };
        let mut pipeline = Pipeline::default();
        pipeline.push(format!("data: {start}\n\ndata: {first}\n\ndata: {before}{rest}\n\n").as_bytes(), 0);
        format!(
            "{:?}",
            (
                pipeline.reply().calls().map(|(_, call)| call.raw.as_str()).collect::<Vec<_>>(),
                &pipeline.reply().findings
            )
        )
    }

    #[test]
    fn an_event_like_the_last_is_read_as_it_would_be_alone() {
        assert!(read(true, r#""a\"}"} }  "#).contains(r#"xa\"}"#));
        for rest in [
            r#""a\"}"} }  "#,
            r#""\ud83d"}}"#,
            r#""a"}"#,
            r#""a"}}}"#,
            r#""a}}"#,
            r#""\x"}}"#,
            "\"a\tb\"}}",
            r#""a","partial_json":"b"}}"#,
            r#""a"},"x":{"y":"b"}}"#,
            r#"{"a":"b"}}}"#,
            "null}}",
        ] {
            assert_eq!(read(true, rest), read(false, rest), "{rest}");
        }
    }
}
