//! Explains why an input is cut or invalid, and what had to be undone to read one.

use super::context::Context;
use crate::difference::first_difference;
use crate::finding::{Code, Finding, Severity};
use crate::input::{InputError, Verdict};
use crate::json::is_json;
use crate::reply::Call;
use crate::snapshot::RowKind;
use crate::words::{count, quote};

/// Output limits below this are seldom set.
const LOW_LIMIT: u64 = 256;
const MOST_BYTES_PER_TOKEN: u64 = 16;

/// `ran_away` says that the input ends in a repetition, which is then the cause of a cut.
pub fn explain(context: &Context, position: usize, call: &Call, ran_away: bool) -> Vec<Finding> {
    let (name, closed) = (call.label(), context.closed(position));
    let mut findings = Vec::new();
    if let Some(quirk) = call.quirk.as_ref().map(|quirk| quirk.code) {
        let message = match quirk {
            Code::PlaceholderRemoved => format!("The input of {name} had an empty {{}} in front, which was left out."),
            Code::OutOfOrder => format!("The values of {name} came out of order, so its input was put together anew."),
            _ => format!("Each fragment of {name} repeated all before it, so only the last was read."),
        };
        findings.push(Finding::new(quirk, message, context.reply.blocks[position].opened.place, Some(position)));
    }
    if call.final_differs {
        let message = format!("The final input of {name} is not what its fragments join to.");
        findings.push(Finding::new(Code::FinalInputDiffers, message, closed, Some(position)));
    }
    if let (Some(verdict), Some(fault)) = (&call.verdict, call.fault()) {
        let message = format!("The input of {name} {fault}.");
        let mut finding = match verdict {
            Verdict::Invalid(flaw) => {
                let finding = Finding::new(flaw.code, message, context.place_of(position, flaw.at), Some(position));
                invalid(context, position, call, flaw, finding)
            }
            _ => {
                let finding = Finding::new(Code::InputCut, message, closed, Some(position));
                if context.is_cut_unannounced(call) && !ran_away {
                    cut(context, position, call, finding)
                } else {
                    finding
                }
            }
        };
        if call.server {
            // The client neither runs nor answers this call, so nothing of its own is broken.
            finding.severity = Severity::Warning;
        }
        findings.push(finding);
    }
    findings
}

fn invalid(context: &Context, position: usize, call: &Call, flaw: &InputError, finding: Finding) -> Finding {
    if !matches!(flaw.code, Code::InvalidJson | Code::CallsMerged) {
        return finding;
    }
    let (name, raw) = (call.label(), call.raw.as_str());
    if let Some(Repeat { at, encoded }) = repeat(call, flaw) {
        let message = format!(
            "After its fragments, the whole input of {name} came again{} from byte {at} ({}), so the joined text is invalid.",
            if encoded { ", encoded twice," } else { "" },
            quote(&raw[at..], 60),
        );
        return Finding::new(Code::InputRepeated, message, context.place_of(position, at), Some(position));
    }
    if let Some(opening) = lost_opening(raw) {
        let message = format!(
            "The input of {name} is invalid at byte {}: it starts with {} and lacks {opening}, as if the server had lost its first fragment.",
            flaw.at,
            quote(raw, 40),
        );
        let message = if call.name.is_empty() {
            message + " Or this copy of the stream begins after the call did."
        } else {
            message
        };
        return Finding { message, ..finding }
            .advised("Do not run this call; look for a tool parser or a gateway that drops a call's first fragment.");
    }
    match raw.get(flaw.at..).filter(|rest| !rest.trim().is_empty()) {
        Some(rest) => finding.adding(&format!("From there it reads {}.", quote(rest, 40))),
        None => finding,
    }
}

struct Repeat {
    /// Where the copy starts in the raw text.
    at: usize,
    encoded: bool,
}

fn repeat(call: &Call, flaw: &InputError) -> Option<Repeat> {
    let raw = call.raw.as_str();
    let (first, rest) = raw.split_at_checked(flaw.at)?;
    if call.snapshot.rows().first()?.kind == RowKind::Object && is_json(first) {
        let copies = serde_json::Deserializer::from_str(rest).into_iter::<&serde_json::value::RawValue>();
        // A gateway may repeat it more than once. Each comparison reads all of it, so only a few are made.
        let all_same =
            copies.take(4).all(|copy| copy.is_ok_and(|copy| first_difference(first, &decoded(copy.get())).is_none()));
        return all_same.then_some(Repeat { at: flaw.at, encoded: rest.starts_with('"') });
    }
    // A parser that holds back the end of the input may send all of it where only that end was due.
    let last = call.pieces().next_back()?;
    let (streamed, copy) = (raw.strip_suffix(last)?, decoded(last));
    let compact = |text: &str| text.split_ascii_whitespace().collect::<String>();
    let repeats = streamed.contains(':') && is_json(&copy) && compact(&copy).starts_with(&compact(streamed));
    repeats.then_some(Repeat { at: streamed.len(), encoded: last.starts_with('"') })
}

/// What a JSON string holds, or any other text as it is.
fn decoded(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())
}

/// What would have to stand in front to make it an object, for a sentence.
fn lost_opening(raw: &str) -> Option<&'static str> {
    const OPENINGS: [(&str, &str); 5] = [
        ("{", "its opening {"),
        ("{\"", "its opening {\""),
        ("{\"key\"", "its beginning"),
        ("{\"key\":", "its beginning"),
        ("{\"key\":\"", "its beginning"),
    ];
    let text = Some(raw.trim()).filter(|text| !text.starts_with('{') && text.ends_with('}'))?;
    OPENINGS.iter().find(|(opening, _)| is_json(&format!("{opening}{text}"))).map(|(_, words)| *words)
}

/// For an input that closed in mid-JSON under a normal stop reason. A limit that the stop reason hides leaves it so,
/// and so does a tool parser that loses its end.
fn cut(context: &Context, position: usize, call: &Call, finding: Finding) -> Finding {
    const PARSER: &str = "Do not run this call; a higher output limit will not help, so update the server or try the request unstreamed.";
    let reply = context.reply;
    let finding = finding.adding(&missing_end(call));
    if reply.blocks[position + 1..].iter().any(|later| later.call().is_some()) {
        let why = "Another call follows it, so no limit cut it: the server's tool parser most likely did.";
        return finding.adding(why).advised(PARSER);
    }
    if context.hidden_limit().is_some() {
        return finding;
    }
    let limit = context.request.and_then(|request| request.max_tokens);
    let tokens = |number: u64| count(number as usize, "token");
    // A server may have a cap of its own, below the request's limit. People choose round numbers for those.
    let is_round =
        |used: u64| used.is_multiple_of(50) || used.is_multiple_of(256) || used.is_power_of_two() && used > 32;
    // Some gateways never update the count that the first event gave.
    let is_credible =
        |used: &u64| *used > 1 && used.saturating_mul(MOST_BYTES_PER_TOKEN) >= call.raw.as_str().len() as u64;
    let why = match (reply.usage.output.filter(is_credible), limit) {
        (Some(used), Some(limit)) if used < limit - limit / 10 && (used < LOW_LIMIT || !is_round(used)) => {
            let why = format!(
                "The reply ended normally after {}, far below its limit of {}, so the server's tool parser cut it.",
                tokens(used),
                tokens(limit),
            );
            return finding.adding(&why).advised(PARSER);
        }
        (Some(used), None) if used < LOW_LIMIT && !is_round(used) => {
            let why = format!(
                "The reply ended normally after only {}, so the server's tool parser cut it, unless the request's output limit was that low.",
                tokens(used),
            );
            return finding.adding(&why).advised(PARSER);
        }
        (Some(used), Some(_)) => {
            format!("the reply used {}, so see whether the server stops at that count each time", tokens(used))
        }
        (Some(used), None) => {
            format!("the reply used {}, so see whether that is the request's or the server's limit", tokens(used))
        }
        (None, _) => "the count of output tokens, set against the limit, would tell which".into(),
    };
    finding
        .adding(&format!("Either the server's tool parser cut it, or an output limit that the stop reason hides: {why}."))
        .advised("Do not run this call or complete its JSON; compare the count of tokens with the limit before you change either the limit or the server.")
}

fn missing_end(call: &Call) -> String {
    let (text, snapshot) = call.effective_input();
    let closers: String =
        snapshot.open_containers().rev().map(|row| if row.kind == RowKind::Object { '}' } else { ']' }).collect();
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(40))..];
    let tail = quote(&format!("{}{tail}", if tail.len() < text.len() { "…" } else { "" }), 41);
    if snapshot.rows().len() > 1 && is_json(&format!("{text}{closers}")) {
        format!("It ends with {tail}, and lacks only its closing {closers}.")
    } else {
        format!("It ends with {tail}.")
    }
}
