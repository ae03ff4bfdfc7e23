//! Whether the three classic client mistakes would have broken on each call.

use serde::Serialize;
use ts_rs::TS;

use super::assembled::Reply;
use super::call::Call;
use crate::event::InputForm;
use crate::words::count;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Mistake {
    pub code: &'static str,
    pub name: &'static str,
    pub breaks: bool,
    pub why: String,
}

/// In the order of [`Reply::calls`]. A call that leaves the client no JSON to parse has none.
pub fn mistakes(reply: &Reply) -> Vec<Vec<Mistake>> {
    let writers = reply.calls().filter(|(_, call)| call.piece_count > 0).count();
    let groups = reply.call_groups();
    let judged = reply.calls().enumerate().map(|(at, (_, call))| {
        if call.form != InputForm::Json {
            return Vec::new();
        }
        let group = groups.get(at);
        let overlaps = groups[..at].last() == group || groups.get(at + 1) == group;
        let shares = writers > usize::from(call.piece_count > 0);
        vec![each_fragment(call), one_buffer(shares, overlaps), empty_input(call)]
    });
    judged.collect()
}

fn each_fragment(call: &Call) -> Mistake {
    let (breaks, why) = match call.piece_count {
        0 => (false, "No fragment has any text.".into()),
        1 if call.snapshot.is_complete() => (false, "The input came in one piece.".into()),
        1 => (true, "Its only fragment is not JSON.".into()),
        pieces => (true, format!("The input came in {}.", count(pieces, "piece"))),
    };
    Mistake { code: "parse-each-fragment", name: "Parsing each fragment", breaks, why }
}

fn one_buffer(shares: bool, overlaps: bool) -> Mistake {
    let why = match (shares, overlaps) {
        (false, _) => "No other call has any input.",
        (true, false) => "Another call's input would join this one, unless the buffer is emptied at each block stop.",
        (true, true) => "Another call was open at the same time, so emptying the buffer at block stop would not help.",
    };
    Mistake { code: "one-buffer", name: "One buffer for all calls", breaks: shares, why: why.into() }
}

fn empty_input(call: &Call) -> Mistake {
    let breaks = call.pieces().all(|piece| piece.trim_ascii().is_empty());
    let why = if breaks { "The fragments join to nothing, which is not JSON." } else { "The fragments have text." };
    Mistake { code: "parse-empty-input", name: "Parsing empty input", breaks, why: why.into() }
}
