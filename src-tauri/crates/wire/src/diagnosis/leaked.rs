//! Finds a model's special tokens and tool markup in a call's name, keys and values.
//!
//! A value may be a file about such markup. What a parser leaves behind differs from that: it is unpaired, it touches
//! the value's own text, and nothing but more markup follows it.

use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem;
use regex::Regex;

use super::context::Context;
use super::members::{Member, decode, visit_members};
use crate::finding::{Code, Finding};
use crate::reply::Call;
use crate::request::OfferedTool;
use crate::words::quote;

/// The last bracket of a tag may be missing, where a parser cut inside it.
static MARKER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x) </?[｜|]+DSML[｜|]+[a-z_]*>? | <[｜|][A-Za-z_▁"]+[｜|]>? | <\|tool_call> | <tool_call\|> | <escape>
        | <end_(?:of_turn|function_call)> | \[(?:TOOL_CALLS|ARGS|CALL_ID)\] | \]<\]minimax\[>\[
        | </?(?:[a-z]+:)?(?:parameter|invoke|function_calls|function|tool_calls?|arg_key|arg_value|think)(?:[>=\ ]|\z)"#,
    )
    .ok()
});

/// A value under such a key may well be a tag and nothing else.
const SEARCH_KEYS: [&str; 9] = ["pattern", "query", "regex", "search", "find", "old", "new", "stop", "tag"];

pub fn find(context: &Context, position: usize, call: &Call) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(leak) = leak_in_name(&call.name, context.tools()) {
        let message = format!(
            "The name {} holds {}, a piece of the model's own markup that the server's tool parser left in, so it matches no tool.",
            quote(&call.name, 80),
            quote(leak, 40),
        );
        let opened = context.reply.blocks[position].opened.place;
        findings.push(Finding::new(Code::MarkupLeaked, message, opened, Some(position)));
    }
    if let Some(Leak { at, holder, markup }) = leak_in_input(call) {
        let whole = !call.is_freeform() && call.verdict.as_ref().is_some_and(|verdict| verdict.input().is_some());
        let message = format!(
            "In {}, {holder} holds the model's own markup ({markup}), which the server's tool parser left in{}.",
            call.label(),
            if whole { ": the JSON is valid, but the input is wrong" } else { "" },
        );
        findings.push(Finding::new(Code::MarkupLeaked, message, context.place_of(position, at), Some(position)));
    }
    if !findings.is_empty() && context.is_vendors_model() {
        for finding in &mut findings {
            finding.advice =
                "Do not trust this call; the model slipped in its own markup, so ask it to make the call again.";
        }
    }
    findings
}

/// The part of a call's name that is markup. Where a server strips Harmony's or Kimi's special tokens, the words between
/// them remain, and those give themselves away only around the name of an offered tool.
pub fn leak_in_name<'a>(name: &'a str, tools: &[OfferedTool]) -> Option<&'a str> {
    let is_offered = |name: &str| tools.iter().any(|tool| tool.name == name);
    if is_offered(name) {
        return None;
    }
    if name.contains(['<', '[']) {
        let marker = markers(name).next().map(|marker| &name[marker]);
        return marker.or_else(|| Some(&name[name.find('<')?..]));
    }
    let bare = name.trim_prefix("functions.");
    let numbered = bare.rsplit_once(':').filter(|(_, index)| index.parse::<u32>().is_ok()).map(|(tool, _)| tool);
    let channelled = ["commentary", "analysis", "json"].iter().filter_map(|word| bare.strip_suffix(word));
    match numbered.into_iter().chain(channelled).find(|tool| is_offered(tool.trim_end())) {
        Some(tool) => Some(&bare[tool.len()..]),
        None => is_offered(bare).then_some("functions."),
    }
}

struct Leak {
    /// In the raw text.
    at: usize,
    holder: String,
    /// Quoted.
    markup: String,
}

fn leak_in_input(call: &Call) -> Option<Leak> {
    let raw = Some(call.raw.as_str()).filter(|raw| may_hold_marker(raw))?;
    if call.is_freeform() {
        let at = leak_in_value(raw, "input")?;
        return Some(Leak { at, holder: "the input".into(), markup: quote(&raw[at..], 60) });
    }
    let inside = visit_members(call, |member| match leak_in_member(&member) {
        Some(leak) => ControlFlow::Break(leak),
        None => ControlFlow::Continue(()),
    });
    inside.or_else(|| {
        // Where markup is what broke the JSON, it starts at the fault.
        let at = call.effective_input().1.error()?.at;
        let rest = raw.get(at..)?;
        let marker = markers(rest).next().filter(|marker| rest[..marker.start].trim().is_empty())?;
        Some(Leak { at, holder: "the input".into(), markup: quote(&rest[marker.start..], 40) })
    })
}

fn leak_in_member(member: &Member) -> Option<Leak> {
    let raw_key = &member.text[member.row.key()];
    if may_hold_marker(raw_key) {
        let key = decode(raw_key);
        // A key that is a token and nothing else belongs to a vocabulary.
        if markers(&key).any(|marker| marker.len() < key.len()) {
            return Some(Leak {
                at: member.value_start().saturating_sub(1),
                holder: "a key".into(),
                markup: quote(&key, 60),
            });
        }
    }
    let value = decode(member.raw_string().filter(|raw| may_hold_marker(raw))?);
    let at = leak_in_value(&value, &decode(raw_key))?;
    let holder = format!("the value of {}", member.label());
    Some(Leak { at: member.raw_offset(at), holder, markup: quote(&value[at..], 60) })
}

fn leak_in_value(value: &str, key: &str) -> Option<usize> {
    let own_closer = format!("</{key}>");
    let mut open: HashMap<&str, usize> = HashMap::default();
    let (mut has_token, mut is_about_markup) = (false, false);
    let is_own_element = value.contains(&format!("<{key}"));
    let mut found = markers(value).peekable();
    while let Some(marker) = found.next() {
        let (before, text, after) = (&value[..marker.start], &value[marker.clone()], &value[marker.end..]);
        let next_is_marker = found.peek().is_some_and(|next| value[marker.end..next.start].trim().is_empty());
        let ends_value = next_is_marker && !is_about_markup || after.trim_start().is_empty();
        let is_mentioned = before.ends_with([' ', '\t', '`', '\'', '"', '(', '|', '\\', '=']);
        // The model closed the value with a tag named after its key, so all that followed went into it.
        if let Some(content) = before.trim_end().strip_suffix(&own_closer).filter(|_| !is_own_element) {
            return Some(content.len());
        }
        let element = text.trim_matches(['<', '/', '>', '=', ' ']);
        let is_leak = match Marker::of(text) {
            Marker::Closer if let Some(depth @ 1..) = open.get_mut(element) => {
                *depth -= 1;
                false
            }
            Marker::Closer if before.is_empty() => {
                ends_value && !SEARCH_KEYS.iter().any(|word| key.to_lowercase().contains(word))
            }
            Marker::Closer => ends_value && (!is_mentioned || text.contains("DSML") && !before.ends_with(' ')),
            Marker::Opener => {
                let is_first = open.is_empty();
                *open.entry(element).or_default() += 1;
                // The next parameter began while this one was still open.
                let is_argument = text == "<parameter=" || element.starts_with("arg_");
                is_argument
                    && is_first
                    && !is_mentioned
                    && !after.is_empty()
                    && !after.contains(&format!("</{element}>"))
            }
            Marker::Token if std::mem::replace(&mut has_token, true) => false,
            Marker::Token if text == "<|\"|>" => !is_mentioned && text.len() < value.len(),
            Marker::Token => !before.is_empty() && !is_mentioned && ends_in_tokens(value, text),
        };
        is_about_markup |= is_mentioned;
        if is_leak {
            return Some(marker.start);
        }
    }
    None
}

/// Whether a value whose first special token is `first` goes on as a model's output does once its call is over.
fn ends_in_tokens(value: &str, first: &str) -> bool {
    let opens_something = ["start", "begin"].iter().any(|word| first.to_lowercase().contains(word));
    let is_last = |marker: Range<usize>| value[marker.end..].trim_start().is_empty();
    ["<|channel|>", "<|call|>", "<|end|>"].contains(&first) && !value.contains('\n')
        || !opens_something && markers(value).last().is_some_and(is_last)
}

enum Marker {
    Opener,
    Closer,
    Token,
}

impl Marker {
    fn of(text: &str) -> Self {
        if text.starts_with("</") {
            Self::Closer
        } else if text.contains("DSML") || !text.contains(['|', '｜', '[']) && !text.starts_with("<e") {
            Self::Opener
        } else {
            Self::Token
        }
    }
}

fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    MARKER.iter().flat_map(move |marker| marker.find_iter(text)).map(|found| found.range())
}

/// Spares most inputs the regular expression. Go's servers write `<` as an escape.
fn may_hold_marker(raw: &str) -> bool {
    let holds = |cue: &&str| memmem::find(raw.as_bytes(), cue.as_bytes()).is_some();
    raw.contains('<') || ["\\u003c", "\\u003C", "[TOOL_CALLS]", "[ARGS]"].iter().any(holds)
}
