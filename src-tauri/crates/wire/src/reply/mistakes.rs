//! Whether the three classic client mistakes would have broken on each call, and what such a client would have got.
//!
//! The inspector asks at every frame, so no input is copied whole, and no healthy one is parsed again.

use serde::Serialize;
use ts_rs::TS;

use super::assembled::Reply;
use super::call::Call;
use crate::event::InputForm;
use crate::snapshot::Snapshot;
use crate::words::count;

/// How much is quoted on either side of the place where a text goes wrong.
const QUOTED_BYTES: usize = 48;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Mistake {
    pub code: &'static str,
    pub name: &'static str,
    pub breaks: bool,
    pub why: String,
    /// `None` unless it breaks.
    pub naive: Option<NaiveParse>,
}

/// What a client that makes a mistake hands to its JSON parser, and what comes of that.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct NaiveParse {
    pub text: String,
    /// What follows `text`, from the first byte that does not belong there.
    pub wrong_text: String,
    /// To follow "ends up with".
    pub outcome: &'static str,
}

/// In the order of [`Reply::calls`]. A call that leaves the client no JSON to parse has none.
pub fn mistakes(reply: &Reply) -> Vec<Vec<Mistake>> {
    let writers: Vec<_> = reply.calls().map(|(_, call)| call).filter(|call| !is_blank(call)).collect();
    let joined = joined(&writers);
    let groups = reply.call_groups();
    let judged = reply.calls().enumerate().map(|(at, (_, call))| {
        if call.form != InputForm::Json {
            return Vec::new();
        }
        let group = groups.get(at);
        let overlaps = groups[..at].last() == group || groups.get(at + 1) == group;
        let shared = joined.clone().filter(|_| writers.len() > usize::from(!is_blank(call)));
        vec![each_fragment(call), one_buffer(shared, overlaps), empty_input(call)]
    });
    judged.collect()
}

fn is_blank(call: &Call) -> bool {
    call.pieces().all(|piece| piece.trim_ascii().is_empty())
}

fn each_fragment(call: &Call) -> Mistake {
    let (breaks, why) = match call.piece_count {
        0 => (false, "No fragment has any text.".into()),
        1 if call.snapshot.is_complete() => (false, "The input came in one piece.".into()),
        1 => (true, "Its only fragment is not JSON.".into()),
        pieces => (true, format!("The input came in {}.", count(pieces, "piece"))),
    };
    let naive = call.pieces().next().filter(|_| breaks && call.verdict.is_some()).map(|first| NaiveParse {
        text: start_of(first),
        wrong_text: String::new(),
        outcome: if is_whole_json(call, first) {
            "its first fragment taken for the whole input"
        } else {
            "a parse error at its first fragment"
        },
    });
    Mistake { code: "parse-each-fragment", name: "Parsing each fragment", breaks, why, naive }
}

/// Whether the start of a call's raw text is JSON by itself.
fn is_whole_json(call: &Call, start: &str) -> bool {
    let rest = &call.raw.as_str()[start.len()..];
    match call.snapshot.error() {
        None => call.snapshot.is_complete() && rest.trim_ascii_start().is_empty(),
        Some(error) => error.at >= start.len() && Snapshot::of(start).is_complete(),
    }
}

/// `shared` is the buffer, if another call's input is in it.
fn one_buffer(shared: Option<NaiveParse>, overlaps: bool) -> Mistake {
    let breaks = shared.is_some();
    let why = match (breaks, overlaps) {
        (false, _) => "No other call has any input.",
        (true, false) => "Another call's input would join this one, unless the buffer is emptied at each block stop.",
        (true, true) => "Another call was open at the same time, so emptying the buffer at block stop would not help.",
    };
    Mistake { code: "one-buffer", name: "One buffer for all calls", breaks, why: why.into(), naive: shared }
}

/// A buffer that took every fragment in the order of arrival, around the place where a second call first enters it.
fn joined(writers: &[&Call]) -> Option<NaiveParse> {
    let first_event = |call: &Call| call.fragments.get(call.fragment_at(0)).map(|fragment| fragment.place.event);
    let mut writers = writers.to_vec();
    writers.sort_by_key(|call| first_event(call));
    let (first, others) = writers.split_first()?;
    let raw = first.raw.as_str();
    let Some(second) = others.first() else {
        return Some(NaiveParse { text: String::new(), wrong_text: start_of(raw), outcome: "another call's input" });
    };
    let entered = first_event(second)?;
    let alone = first.fragments.partition_point(|fragment| fragment.place.event <= entered);
    let before = &raw[..first.fragment_span(alone.saturating_sub(1)).end];

    // Each piece has a byte at least, so later calls and later pieces lie beyond what is quoted.
    let starts = [(*first, alone)].into_iter().chain(others.iter().take(QUOTED_BYTES).map(|call| (*call, 0)));
    let mut following: Vec<_> =
        starts.flat_map(|(call, from)| pieces_from(call, from).take(QUOTED_BYTES + 1)).collect();
    following.sort_by_key(|(event, _)| *event);
    let after: String =
        following.iter().map(|(_, piece)| &piece[..piece.ceil_char_boundary(QUOTED_BYTES + 1)]).collect();

    let outcome = if first.snapshot.is_complete() && before.len() == raw.len() {
        "a parse error where the second input begins"
    } else {
        "several inputs mixed into one text"
    };
    Some(NaiveParse { text: end_of(before), wrong_text: start_of(&after), outcome })
}

/// The fragments that have text, each with the event that brought it.
fn pieces_from(call: &Call, from: usize) -> impl Iterator<Item = (u32, &str)> {
    let piece = |at: usize| (call.fragments[at].place.event, &call.raw.as_str()[call.fragment_span(at)]);
    (from..call.fragments.len()).map(piece).filter(|(_, piece)| !piece.is_empty())
}

fn empty_input(call: &Call) -> Mistake {
    let breaks = is_blank(call);
    let why = if breaks { "The fragments join to nothing, which is not JSON." } else { "The fragments have text." };
    let naive = breaks.then(|| NaiveParse {
        text: String::new(),
        wrong_text: String::new(),
        outcome: "a parse error, as there is no text",
    });
    Mistake { code: "parse-empty-input", name: "Parsing empty input", breaks, why: why.into(), naive }
}

fn start_of(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(QUOTED_BYTES)) {
        (all, "") => all.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

fn end_of(text: &str) -> String {
    match text.split_at(text.ceil_char_boundary(text.len().saturating_sub(QUOTED_BYTES))) {
        ("", all) => all.to_owned(),
        (_, end) => format!("…{end}"),
    }
}
