//! Reads a long JSON file one value at a time. `serde_json` takes a reader's bytes one by one, and is several times faster
//! over a slice, so each value is given one that holds it.

use std::io::{self, Read};

use serde::de::DeserializeOwned;

const FIRST_BYTES: usize = 16 << 10;
/// Past this, the slice grows only for a value that it cannot hold.
const USUAL_BYTES: usize = 2 << 20;

pub struct JsonReader<'a> {
    source: Box<dyn Read + 'a>,
    held: Vec<u8>,
    /// How much of `held` has been taken.
    taken: usize,
    /// The lines that have ended before `held`, and the bytes since.
    passed: (usize, usize),
}

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it ends too early")]
    Ended,
    #[error("{what} at line {line} column {column}")]
    Wrong { what: String, line: usize, column: usize },
}

impl<'a> JsonReader<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        Self { source, held: Vec::new(), taken: 0, passed: (0, 0) }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, JsonError> {
        let mut is_all = false;
        loop {
            let rest = &self.held[self.taken..];
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
            match values.next() {
                // A number that ends with the slice may go on.
                Some(Ok(value)) if is_all || values.byte_offset() < rest.len() => {
                    self.taken += values.byte_offset();
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => {
                    let line: usize = rest
                        .split_inclusive(|byte| *byte == b'\n')
                        .take(error.line().saturating_sub(1))
                        .map(<[u8]>::len)
                        .sum();
                    let said = error.to_string();
                    let what = said.rsplit_once(" at line ").map_or(&*said, |(what, _)| what);
                    return Err(self.wrong(what, line + error.column()));
                }
                _ if is_all => return Err(JsonError::Ended),
                _ => is_all = !self.read_more()?,
            }
        }
    }

    /// Takes `opening`, and then calls `each` for every member or item up to `closing`, until it returns false.
    pub fn each(
        &mut self,
        [opening, closing]: [u8; 2],
        each: &mut dyn FnMut(&mut Self) -> Result<bool, JsonError>,
    ) -> Result<bool, JsonError> {
        self.expect(opening)?;
        let mut is_first = true;
        while self.peek()? != Some(closing) {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            if !each(self)? {
                return Ok(false);
            }
        }
        self.expect(closing).map(|()| true)
    }

    pub fn expect(&mut self, mark: u8) -> Result<(), JsonError> {
        if self.peek()?.ok_or(JsonError::Ended)? != mark {
            return Err(self.wrong(&format!("expected `{}`", char::from(mark)), 1));
        }
        self.taken += 1;
        Ok(())
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            self.taken = self.held.len() - self.held[self.taken..].trim_ascii_start().len();
            if self.taken < self.held.len() || !self.read_more()? {
                return Ok(self.held.get(self.taken).copied());
            }
        }
    }

    /// At least doubles what is left, so that no value is tried more than a few times. Returns whether there was more.
    fn read_more(&mut self) -> io::Result<bool> {
        let usual = (2 * self.held.len()).clamp(FIRST_BYTES, USUAL_BYTES);
        self.passed = self.place_after(self.taken);
        self.held.drain(..std::mem::take(&mut self.taken));
        let wanted = usual.max(self.held.len());
        self.held.reserve_exact(wanted);
        Ok(self.source.by_ref().take(wanted as u64).read_to_end(&mut self.held)? > 0)
    }

    fn place_after(&self, bytes: usize) -> (usize, usize) {
        let (before, (lines, column)) = (&self.held[..bytes.min(self.held.len())], self.passed);
        let column = memchr::memrchr(b'\n', before).map_or(column + before.len(), |at| before.len() - at - 1);
        (lines + memchr::memchr_iter(b'\n', before).count(), column)
    }

    fn wrong(&self, what: &str, bytes_on: usize) -> JsonError {
        let (lines, column) = self.place_after(self.taken + bytes_on);
        JsonError::Wrong { what: what.to_owned(), line: lines + 1, column }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn items(text: &str) -> Result<Vec<Value>, JsonError> {
        let mut items = Vec::new();
        let mut take = |json: &mut JsonReader| json.value().map(|item| items.push(item)).map(|()| true);
        JsonReader::new(Box::new(text.as_bytes())).each(*b"[]", &mut take).map(|_| items)
    }

    #[test]
    fn values_and_faults_are_those_of_the_whole_text_wherever_a_slice_ends() {
        let tail = "12345,-1.5e3,true,\n\"東京\\u00e9\",{\"a\":[null]}";
        for pad in FIRST_BYTES - tail.len() - 8..FIRST_BYTES {
            let start = format!("[\"{}\",\n{tail}", "x".repeat(pad));
            let whole = format!("{start}]");
            assert_eq!(items(&whole).unwrap(), serde_json::from_str::<Vec<Value>>(&whole).unwrap());
            assert!(matches!(items(&start), Err(JsonError::Ended)));
            let wrong = format!("{start},{{\n\"b\" 1}}]");
            let expected = serde_json::from_str::<Value>(&wrong).unwrap_err();
            assert_eq!(items(&wrong).unwrap_err().to_string(), expected.to_string());
        }
    }
}
