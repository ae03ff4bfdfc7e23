//! Finds what a request repeats of earlier ones. Requests are cut into pieces by their content, and a piece that is
//! known is widened to the whole stretch that the two requests share.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use fastcdc::v2020::FastCDC;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::earlier::{EarlierRequests, KEPT_BYTES, RequestPart, RequestText};

/// A shorter stretch is easier to read written out.
const SHORTEST_BYTES: usize = 128;
/// A request is forgotten once later ones hold all of its pieces but this many.
const LEFT_OVER_PIECES: usize = 8;

#[derive(Default)]
pub struct RepeatFinder {
    earlier: EarlierRequests,
    /// By a piece's hash, the last request that had it.
    places: HashMap<u64, Place>,
    /// For each request, how many of `places` are in it.
    own_pieces: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Place {
    request: usize,
    offset: usize,
}

struct Piece {
    offset: usize,
    hash: u64,
}

impl RepeatFinder {
    /// How the next request is written, and which earlier ones can be forgotten after it.
    pub fn next(&mut self, request: String) -> (RequestText, Vec<usize>) {
        let pieces = FastCDC::new(request.as_bytes(), SHORTEST_BYTES, 512, 4 << 10).map(|piece| Piece {
            offset: piece.offset,
            hash: FixedState::default().hash_one(&request.as_bytes()[piece.offset..][..piece.length]),
        });
        let pieces: Vec<_> = pieces.collect();
        let mut text = RequestText::Parts(self.parts(&request, &pieces));
        if text.repeated_bytes() == 0 || !self.earlier.allows(&text) {
            text = RequestText::Whole(request.clone());
        }
        let mut forget = self.take_over(&pieces);
        while let Some(oldest) = self.earlier.oldest_beyond(KEPT_BYTES / 2) {
            self.earlier.forget(oldest);
            forget.push(oldest);
        }
        self.earlier.keep(request, text.repeated_bytes());
        (text, forget)
    }

    fn parts(&self, request: &str, pieces: &[Piece]) -> Vec<RequestPart> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for &Piece { offset, hash } in pieces {
            let Some(place) = self.places.get(&hash).filter(|_| offset >= done) else { continue };
            let Some(earlier) = self.earlier.get(place.request) else { continue };
            let (ours, theirs) = (request.as_bytes().split_at(offset), earlier.as_bytes().split_at(place.offset));
            let before = ours.0[done..].iter().rev().zip(theirs.0.iter().rev()).take_while(|(a, b)| a == b).count();
            let start = request.ceil_char_boundary(offset - before);
            let end = request.floor_char_boundary(offset + shared_start(ours.1, theirs.1));
            if end < start + SHORTEST_BYTES {
                continue;
            }
            if start > done {
                parts.push(RequestPart::New(request[done..start].into()));
            }
            let [from, to] = [start, end].map(|at| place.offset + at - offset);
            parts.push(RequestPart::Repeated(place.request, from, to, earlier.len()));
            done = end;
        }
        if done < request.len() {
            parts.push(RequestPart::New(request[done..].into()));
        }
        parts
    }

    /// Makes the next request the place of these pieces, and forgets the requests that this leaves with almost none.
    fn take_over(&mut self, pieces: &[Piece]) -> Vec<usize> {
        let request = self.earlier.next_position();
        self.own_pieces.push(pieces.len());
        let mut losers = BTreeSet::new();
        // Of pieces that are alike, the first leads to the longest stretch.
        for &Piece { offset, hash } in pieces.iter().rev() {
            if let Some(old) = self.places.insert(hash, Place { request, offset }) {
                self.own_pieces[old.request] -= 1;
                losers.insert(old.request);
            }
        }
        losers.retain(|&loser| self.own_pieces[loser] <= LEFT_OVER_PIECES && self.earlier.forget(loser));
        Vec::from_iter(losers)
    }
}

fn shared_start(ours: &[u8], theirs: &[u8]) -> usize {
    const BLOCK: usize = 256;
    let blocks = ours.as_chunks::<BLOCK>().0.iter().zip(theirs.as_chunks::<BLOCK>().0);
    let same = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    same + ours[same..].iter().zip(&theirs[same..]).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::super::earlier::RepeatError;
    use super::*;

    fn words(count: usize) -> String {
        (0..count).map(|_| format!("{}東京{} ", fastrand::u32(..), fastrand::char('あ'..='ん'))).collect()
    }

    /// Writes and reads them, and returns the bytes written and how many requests the reader is left with.
    fn round_trip(requests: &[String]) -> (usize, usize) {
        let (mut finder, mut reader, mut bytes) = (RepeatFinder::default(), EarlierRequests::default(), 0);
        for request in requests {
            let line = serde_json::to_string(&finder.next(request.clone())).unwrap();
            let (text, forget): (RequestText, Vec<usize>) = serde_json::from_str(&line).unwrap();
            assert!(reader.read(text, &forget).unwrap() == *request);
            bytes += line.len();
        }
        (bytes, (0..requests.len()).filter_map(|position| reader.get(position)).count())
    }

    #[test]
    fn threads_that_take_turns_are_each_written_once() {
        fastrand::seed(1);
        let (system, tools) = (words(1000), words(1000));
        let mut histories = [(); 3].map(|()| words(500));
        let mut requests = Vec::new();
        // The last thread waits long for its second turn.
        for (turn, thread) in [2].into_iter().chain([0, 1].repeat(50)).chain([2]).enumerate() {
            histories[thread] += &words(50);
            requests.push(format!("{turn} {system}{}<mark>{tools}", histories[thread]));
        }
        let distinct = system.len() + tools.len() + histories.concat().len();
        let (bytes, kept) = round_trip(&requests);
        assert!(bytes < distinct * 11 / 10, "{bytes} for {distinct}");
        assert!(kept < 10, "{kept}");
    }

    #[test]
    fn any_edit_of_any_request_reads_back() {
        for seed in 0..200 {
            fastrand::seed(seed);
            let mut requests = vec![String::new(), words(300), "あ".repeat(3000)];
            for _ in 0..12 {
                let mut request = fastrand::choice(&requests).unwrap().clone();
                let mut ends = [(); 2].map(|()| request.floor_char_boundary(fastrand::usize(..=request.len())));
                ends.sort();
                let other = fastrand::choice(&requests).unwrap();
                request.replace_range(ends[0]..ends[1], &(words(fastrand::usize(..3)) + other));
                requests.push(request);
            }
            round_trip(&requests);
        }
    }

    #[test]
    fn a_part_that_is_not_there_or_repeats_without_end_is_refused() {
        let read = |parts: Vec<RequestPart>| {
            let mut reader = EarlierRequests::default();
            reader.read(RequestText::Whole("あ".repeat(1 << 18)), &[]).unwrap();
            reader.read(RequestText::Parts(parts), &[])
        };
        for (position, start, end) in [(1, 0, 3), (0, 1, 3), (0, 6, 3), (0, 0, 1 << 20)] {
            assert_matches!(
                read(vec![RequestPart::Repeated(position, start, end, 3 << 18)]),
                Err(RepeatError::Missing)
            );
        }
        assert_matches!(read(vec![RequestPart::Repeated(0, 0, 3 << 18, 3 << 18); 400]), Err(RepeatError::TooMuch));
        assert_matches!(read(vec![RequestPart::Repeated(0, 0, usize::MAX, 3 << 18); 2]), Err(RepeatError::TooMuch));
    }
}
