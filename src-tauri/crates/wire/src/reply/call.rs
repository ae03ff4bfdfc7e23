//! One tool call: its own buffer, its snapshot and, from block stop on, its verdict.

use std::ops::Range;

use super::joined::JoinedText;
use super::log::EventStamp;
use crate::difference::first_difference;
use crate::event::InputForm;
use crate::finding::{Code, Place};
use crate::input::{CutReason, Input, InputError, Verdict};
use crate::json::{TextPiece, without_nulls};
use crate::snapshot::Snapshot;
use crate::words::count;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// The provider runs this call itself.
    pub server: bool,
    pub form: InputForm,
    pub raw: JoinedText,
    pub fragments: Vec<Fragment>,
    /// How many of them have any text. Counted as they come, since the inspector asks at every frame.
    pub(super) piece_count: usize,
    /// It stays empty for a freeform call.
    pub snapshot: Snapshot,
    /// `None` while it streams, and while an empty input may yet turn out to have been cut.
    pub verdict: Option<Verdict>,
    /// The gateway quirk that had to be undone to read it.
    pub quirk: Option<Quirk>,
    /// The input as the block's last event repeated it is not what its fragments join to.
    pub final_differs: bool,
    /// The input that the block's start or its last event carried.
    whole_input: Option<WholeInput>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct WholeInput {
    pub text: String,
    pub lossy: bool,
    /// It came at the end, so the fragments ought to agree with it.
    pub last: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quirk {
    pub code: Code,
    /// Where the text that was meant starts in the raw text. It runs to the end.
    start: usize,
    snapshot: Snapshot,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fragment {
    /// Where it ends in the raw text.
    pub end: u32,
    pub place: Place,
}

impl Call {
    pub(super) fn new(id: String, name: String, server: bool) -> Self {
        Self {
            id,
            name,
            server,
            form: InputForm::Json,
            raw: Default::default(),
            fragments: Default::default(),
            piece_count: Default::default(),
            snapshot: Default::default(),
            verdict: None,
            quirk: None,
            final_differs: false,
            whole_input: None,
        }
    }

    /// The tool's name, for a sentence.
    pub fn label(&self) -> &str {
        if self.name.is_empty() { "a nameless call" } else { &self.name }
    }

    /// Whether its input is text, of which nothing can be said as JSON.
    pub fn is_freeform(&self) -> bool {
        self.form == InputForm::Text
    }

    /// What is wrong with the input, to follow "The input". It quotes none of it.
    pub fn fault(&self) -> Option<String> {
        let size = count(self.raw.as_str().len(), "byte");
        Some(match self.verdict.as_ref()? {
            Verdict::Valid(_) => return None,
            Verdict::Invalid(flaw) => format!("is invalid at byte {}: {}", flaw.at, flaw.problem),
            Verdict::Cut(CutReason::NeverClosed) => format!("was cut after {size}: its block never stopped"),
            Verdict::Cut(CutReason::MarkedIncomplete) => {
                format!("was cut after {size}: its block was marked incomplete")
            }
            Verdict::Cut(CutReason::Unfinished) => {
                format!("was cut after {size}: its block stopped before the JSON was whole")
            }
            Verdict::Cut(CutReason::Abandoned) => format!("was abandoned after {size}, when the generation restarted"),
        })
    }

    /// The text that is judged, and its snapshot: the raw text, unless a quirk was undone.
    pub fn effective_input(&self) -> (&str, &Snapshot) {
        let raw = self.raw.as_str();
        self.quirk.as_ref().map_or((raw, &self.snapshot), |quirk| (&raw[quirk.start..], &quirk.snapshot))
    }

    /// Its input as it is read from a request that sends it back unchanged.
    pub fn as_returned(&self) -> String {
        let input = self.verdict.as_ref().and_then(Verdict::input);
        let text = input.map_or(self.effective_input().0, |input| input.json().text());
        match self.form {
            InputForm::Json | InputForm::Values => text.to_owned(),
            InputForm::Text => Input::freeform(self.raw.as_str()).json().text().to_owned(),
            InputForm::Object => without_nulls(text),
        }
    }

    /// Where a fragment lies in the raw text.
    pub fn fragment_span(&self, position: usize) -> Range<usize> {
        let end = |position: usize| self.fragments.get(position).map_or(0, |fragment| fragment.end as usize);
        position.checked_sub(1).map_or(0, end)..end(position)
    }

    /// The position of the fragment that holds this byte of the raw text.
    pub fn fragment_at(&self, byte: usize) -> usize {
        self.fragments.partition_point(|fragment| fragment.end as usize <= byte)
    }

    pub(super) fn push(&mut self, piece: &TextPiece, lossy: bool, now: EventStamp) {
        self.raw.push(piece, lossy);
        self.fragments.push(Fragment { end: self.raw.as_str().len() as u32, place: now.place });
        self.piece_count += usize::from(!self.fragment_span(self.fragments.len() - 1).is_empty());
        self.advance_snapshot();
    }

    fn advance_snapshot(&mut self) {
        if !self.is_freeform() {
            self.snapshot.advance(self.raw.as_str());
        }
    }

    /// White space counts in text, and not in JSON.
    pub(super) fn is_blank(&self, text: &[u8]) -> bool {
        text.is_empty() || !self.is_freeform() && text.trim_ascii().is_empty()
    }

    /// Judges the input at block stop. An empty one is left for [`Self::settle_empty`].
    pub(super) fn close(&mut self, incomplete: bool) {
        self.end_text();
        let raw = self.raw.as_str();
        self.verdict = if incomplete {
            Some(Verdict::Cut(CutReason::MarkedIncomplete))
        } else if let Some(at) = self.raw.damaged_at() {
            Some(Verdict::Invalid(InputError {
                code: Code::DamagedInput,
                at,
                problem: "bytes were damaged or lost on the way",
            }))
        } else if self.is_freeform() {
            Some(Verdict::Valid(Input::freeform(raw)))
        } else if matches!(raw.trim_ascii(), "" | "null") {
            None
        } else {
            self.quirk = self.quirk.take().or_else(|| self.snapshot.error().and_then(|_| self.find_quirk()));
            let (text, snapshot) = self.effective_input();
            Some(Verdict::on(text, snapshot))
        };
        if let Some(whole_input) = self.whole_input.take().filter(|whole_input| whole_input.last) {
            self.compare(&whole_input.text);
        }
    }

    /// The last fragment is all of the input, in place of those before it.
    pub(super) fn keep_last_fragment(&mut self) {
        let start = self.fragment_span(self.fragments.len().saturating_sub(1)).start;
        let snapshot = Snapshot::of(&self.raw.as_str()[start..]);
        self.quirk = Some(Quirk { code: Code::OutOfOrder, start, snapshot });
    }

    pub(super) fn set_whole_input(&mut self, whole_input: WholeInput) {
        if !self.is_blank(whole_input.text.as_bytes()) && (whole_input.last || !is_empty_object(&whole_input.text)) {
            self.whole_input = Some(whole_input);
        }
    }

    /// No more fragments will come. If none did, a carried input stands.
    pub(super) fn end_text(&mut self) {
        if let Some(whole_input) = self.whole_input.as_ref().filter(|_| self.is_blank(self.raw.as_str().as_bytes())) {
            self.raw.push(&TextPiece(whole_input.text.as_bytes().into()), whole_input.lossy);
        }
        self.raw.finish();
        self.advance_snapshot();
    }

    /// Fragments that parse but say something other than the final input have lost a piece.
    fn compare(&mut self, last: &str) {
        let joined = self.effective_input().0;
        if joined == last || !self.is_freeform() && first_difference(joined, last).is_none() {
            return;
        }
        let same = joined.floor_char_boundary(joined.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count());
        // A flaw's place counts from the start of the raw text, with whatever a quirk put in front.
        let at = self.quirk.as_ref().map_or(0, |quirk| quirk.start) + same;
        self.final_differs = true;
        if matches!(self.verdict, Some(Verdict::Valid(_))) {
            self.verdict = Some(Verdict::Invalid(InputError {
                code: Code::DamagedInput,
                at,
                problem: "its fragments disagree with its final form",
            }));
        }
    }

    /// The fragments that have any text.
    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = &str> {
        (0..self.fragments.len()).map(|at| &self.raw.as_str()[self.fragment_span(at)]).filter(|text| !text.is_empty())
    }

    /// Decides an input that closed empty, once it is known whether it was cut.
    pub(super) fn settle_empty(&mut self, whole: bool) {
        self.verdict.get_or_insert(if whole {
            Verdict::Valid(Input::empty())
        } else {
            Verdict::Cut(CutReason::Unfinished)
        });
    }

    /// The two gateway quirks that can be undone without guessing.
    fn find_quirk(&self) -> Option<Quirk> {
        let raw = self.raw.as_str();
        let cumulative = self.piece_count > 1
            && self.pieces().zip(self.pieces().skip(1)).all(|(before, next)| next.starts_with(before));
        let (code, text) = match raw.trim_ascii_start().strip_prefix("{}") {
            _ if cumulative => (Code::CumulativeFragments, self.pieces().next_back()?),
            Some(rest) => (Code::PlaceholderRemoved, rest),
            None => return None,
        };
        let snapshot = Snapshot::of(text);
        let helps = Verdict::on(text, &snapshot).error_at().is_none();
        helps.then_some(Quirk { code, start: raw.len() - text.len(), snapshot })
    }
}

/// Whether an opening's input is only the placeholder that precedes fragments.
fn is_empty_object(input: &str) -> bool {
    input.bytes().filter(|byte| !byte.is_ascii_whitespace()).eq(*b"{}")
}
