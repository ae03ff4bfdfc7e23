//! What a log puts in front of an event, which tells whose it is when responses are interleaved.

use crate::origin::Form;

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
        let is_fixed = |word: &&[u8]| word.iter().all(u8::is_ascii_alphabetic);
        words(&self.0).filter(is_fixed).eq(words(other).filter(is_fixed))
    }

    /// How many names both have, such as a container's, a thread's or a request's.
    pub fn names_shared_with(&self, other: &[u8]) -> usize {
        let is_name = |word: &&[u8]| word.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 1;
        words(other).filter(is_name).filter(|name| words(&self.0).any(|ours| ours == *name)).count()
    }

    /// The HTTP status of an error, as in `Error code: 400 - `.
    pub fn status(&self) -> Option<u16> {
        let last = words(&self.0).filter(|word| *word != b"-").last()?;
        let follows_space = self.0.windows(4).any(|four| four[0] == b' ' && &four[1..] == last);
        str::from_utf8(last).ok()?.parse().ok().filter(|status| follows_space && (400..600).contains(status))
    }

    /// Whether what follows is shown to come from a provider.
    pub fn shows_response(&self) -> bool {
        self.status().is_some() || self.0.trim_ascii_end().ends_with(b"data:")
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
