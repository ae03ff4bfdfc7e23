//! Explains a reply that ended before its stop reason: why, what was lost, and what the recording kept.

use crate::finding::{Code, Place, Severity};
use crate::input::Verdict;
use crate::reply::{BlockBody, Call, Ending, Reply};
use crate::words::{count, excerpt, list};

pub const BAD_CHECKSUM: &str = "A frame failed its checksum, so the stream ends there.";
/// More calls than this are counted, and not named.
const NAMED_CALLS: usize = 3;

/// `unfinished` is the size of a last event that never ended.
pub(super) fn message(reply: &Reply, end: Place, unfinished: Option<usize>) -> String {
    if reply.corrupt {
        return format!("{BAD_CHECKSUM} {}", lost_and_kept(reply));
    }
    let inside = unfinished.map_or_default(|size| {
        format!(", {} into an event that never ended (in SSE, a blank line ends one)", count(size, "byte"))
    });
    let body = count(end.byte as usize + unfinished.unwrap_or(0), "byte");
    format!("The stream ended with no stop reason after {body}{inside}. {}", lost_and_kept(reply))
}

/// The cause goes before what it led to.
pub fn add_cause(reply: &mut Reply, why: &str) {
    let effect = lost_and_kept(reply);
    for found in reply.findings.iter_mut().filter(|found| found.code == Code::ConnectionDropped) {
        found.message = format!("{}{why} {effect}", found.message.trim_suffix(effect.as_str()));
    }
}

/// What follows from the user's own Stop is worth a note, and no more.
pub fn mark_stopped(reply: &mut Reply) {
    if reply.ending() != Ending::Dropped {
        return;
    }
    reply.was_stopped = true;
    add_cause(reply, "The user stopped it in Blockstop.");
    let mut findings = std::mem::take(&mut reply.findings);
    for found in &mut findings {
        let call = found.block.and_then(|block| reply.blocks.get(block)?.call());
        if found.code == Code::ConnectionDropped {
            found.severity = Severity::Note;
            found.advice =
                "The recording cannot show whether more would have come. Send the request again for a whole reply.";
        } else if found.code == Code::InputCut && call.is_some_and(|call| reply.is_stopped_in(call)) {
            found.severity = Severity::Note;
        }
    }
    reply.findings = findings;
}

/// It says only what the stream shows. What a client made of the reply is not in it.
fn lost_and_kept(reply: &Reply) -> String {
    let (mut thinking, mut text, mut others) = (0, 0, 0);
    let mut lost = Vec::new();
    let (mut whole, mut cut) = (Vec::new(), Vec::new());
    for block in reply.blocks.iter().filter(|block| !block.void) {
        match &block.body {
            BlockBody::Thinking { text, .. } => thinking += text.as_str().len(),
            BlockBody::Text(piece) => text += piece.as_str().len(),
            BlockBody::Call(call) if matches!(call.verdict, None | Some(Verdict::Cut(_))) => cut.push(&**call),
            BlockBody::Call(call) => whole.push(&**call),
            BlockBody::Opaque { .. } => others += 1,
        }
    }
    let mut kept = Vec::new();
    for (bytes, what) in [(thinking, "thinking"), (text, "text")] {
        if bytes > 0 {
            kept.push(format!("{} of {what}", count(bytes, "byte")));
        }
    }
    if others > 0 {
        kept.push(format!("{} of the provider's own", count(others, "block")));
    }
    if !whole.is_empty() {
        kept.push(format!("all of {}", named(&whole)));
    }
    if !cut.is_empty() {
        let bytes = cut.iter().map(|call| call.raw.as_str().len()).sum();
        kept.push(format!("{} of {}", count(bytes, "byte"), named(&cut)));
        lost.push(format!("the end of {}", named(&cut)));
    }
    if kept.is_empty() {
        return "Lost: the whole reply, since none of its content had arrived.".into();
    }
    lost.extend(["the stop reason".into(), "anything else that was still to come".into()]);
    format!("Lost: {}. Kept in this recording: {}.", list(&lost), list(&kept))
}

fn named(calls: &[&Call]) -> String {
    let names: Vec<_> = calls.iter().take(NAMED_CALLS).map(|call| excerpt(call.label(), 80)).collect();
    match calls {
        [only] if only.name.is_empty() => only.label().into(),
        [_] => format!("the call to {}", list(&names)),
        _ if calls.len() > NAMED_CALLS => count(calls.len(), "call"),
        _ => format!("the calls to {}", list(&names)),
    }
}
