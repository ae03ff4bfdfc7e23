//! What a log puts in front of an event, which tells whose it is when responses are interleaved.

use crate::origin::Form;

/// The words of a time, which change while the statement that logs stays the same.
const CALENDAR: &str = "AM PM Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";

#[derive(Default)]
pub struct Prefix(Vec<u8>);

impl Prefix {
    pub fn of(text: &[u8]) -> Self {
        Self(text.to_vec())
    }

    pub fn replace(&mut self, text: &[u8]) {
        text.clone_into(&mut self.0);
    }

    /// Whether the same statement of a program could have written both. Times, counts and ids do not tell.
    pub fn is_like(&self, other: &[u8]) -> bool {
        self.0 == other || fixed_words(&self.0).eq(fixed_words(other)) && source_line(&self.0) == source_line(other)
    }

    /// How many names both have, such as a container's or a request's, and then how many numbers, such as a process's.
    pub fn shared_with(&self, other: &[u8]) -> (usize, usize) {
        let is_name = |word: &&[u8]| word.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 1;
        let names = words(other).filter(is_name).filter(|name| words(&self.0).any(|ours| ours == *name));
        let numbers = numbers(other).filter(|number| numbers(&self.0).any(|ours| ours == *number));
        (names.count(), numbers.count())
    }

    /// The HTTP status of an error, as in `Error code: 400 - ` or `ClientError: 400 INVALID_ARGUMENT. `.
    pub fn status(&self) -> Option<u16> {
        let last_words = self.0.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(2);
        let mut numbers = last_words.filter_map(|word| str::from_utf8(word).ok()?.trim_suffix(':').parse().ok());
        numbers.find(|status| (400..600).contains(status))
    }

    /// Whether what follows is shown to come from a provider.
    pub fn shows_response(&self) -> bool {
        self.status().is_some() || self.0.trim_ascii_end().ends_with(b"data:")
    }

    pub fn says_nothing(&self) -> bool {
        fixed_words(&self.0).next().is_none()
    }

    /// The form of a file whose JSON has this in front.
    pub fn form(&self) -> Form {
        match self.0.trim_ascii() {
            b"data:" => Form::SseLines,
            _ => Form::Log,
        }
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_=".contains(byte)).filter(|word| !word.is_empty())
}

fn fixed_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_calendar = |word: &[u8]| word.len() < 4 && CALENDAR.split(' ').any(|name| name.as_bytes() == word);
    words(text).filter(move |word| word.iter().all(u8::is_ascii_alphabetic) && !is_calendar(word))
}

/// Those that are no part of a time or a date.
fn numbers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b" []()=|#".contains(byte)).filter(|word| !word.is_empty() && word.iter().all(u8::is_ascii_digit))
}

/// The number in `client.py:55`.
fn source_line(text: &[u8]) -> Option<&[u8]> {
    let is_source =
        |end: usize| [".py", ".js", ".ts", ".go", ".rs"].iter().any(|it| text[..end].ends_with(it.as_bytes()));
    let rest = &text[memchr::memchr_iter(b':', text).find(|colon| is_source(*colon))? + 1..];
    Some(&rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()])
}
