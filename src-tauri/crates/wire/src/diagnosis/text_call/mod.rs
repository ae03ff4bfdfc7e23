//! Finds a call that was written in the text or the reasoning, and of which the server made no call. It is only
//! reported: text may quote anything, so nothing in it is ever run.

mod candidate;
mod markup;
mod plain;
mod surroundings;

use foldhash::{HashMap, HashSet};

use super::context::Context;
use crate::event::StopKind;
use crate::finding::{Code, Finding};
use crate::reply::{BlockBody, Call};
use crate::snapshot::RowKind;
use crate::words::{excerpt, quote};
use candidate::{Candidate, MOST_CANDIDATES, Shape};
use surroundings::{Quoting, Surroundings};

const MOST_FINDINGS: usize = 20;
/// Only so much of the end of a block is searched. That is more than any model writes in one reply.
const SEARCHED_BYTES: usize = 2 << 20;
/// The names that descriptions of a format use, in lower case and without underscores.
const PLACEHOLDERS: [&str; 7] = ["name", "toolname", "functionname", "funcname", "examplefunctionname", "foo", "..."];

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Text,
    Reasoning,
}

/// What the rest of the exchange says about a candidate.
struct Judge<'a> {
    context: &'a Context<'a>,
    offered: HashSet<&'a str>,
    /// The request is known, and names every tool that the model has.
    knows_all_tools: bool,
    made: HashMap<&'a str, Vec<&'a Call>>,
    /// The model ended the reply, with no text and no call.
    is_empty: bool,
}

pub fn find(context: &Context) -> Vec<Finding> {
    let reply = context.reply;
    let mut made: HashMap<_, Vec<_>> = HashMap::default();
    reply.calls().for_each(|(_, call)| made.entry(call.name.as_str()).or_default().push(call));
    let judge = Judge {
        context,
        offered: context.tools().iter().map(|tool| tool.name.as_str()).collect(),
        knows_all_tools: context.request.is_some_and(|request| !request.has_unlisted_tools),
        is_empty: context.ended_normally() && made.is_empty() && !reply.has_text(),
        made,
    };
    let blocks = reply.blocks.iter().enumerate().filter(|(_, block)| !block.void);
    let found = blocks.filter_map(|(position, block)| match &block.body {
        BlockBody::Text(text) => judge.first_call(position, text.as_str(), Channel::Text),
        BlockBody::Thinking { text, .. } => judge.first_call(position, text.as_str(), Channel::Reasoning),
        BlockBody::Call(_) | BlockBody::Opaque { .. } => None,
    });
    found.take(MOST_FINDINGS).collect()
}

impl Judge<'_> {
    fn first_call(&self, position: usize, text: &str, channel: Channel) -> Option<Finding> {
        let (skipped, text) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(SEARCHED_BYTES)));
        let mut candidates = markup::candidates(text);
        candidates.extend(plain::json_candidates(text));
        candidates.extend(plain::line_candidates(text, |name| self.is_offered(Some(name))));
        candidates.first()?;
        candidates.sort_by_key(|candidate| candidate.span.start);
        let fences = surroundings::fences(text);
        // Reasoning that the server left in the text may draft calls, if an answer or a call follows it.
        let drafts =
            text.rsplit_once("</think>").filter(|(_, answer)| !answer.trim().is_empty() || !self.made.is_empty());
        let mut judged_to = drafts.map_or(0, |(reasoning, _)| reasoning.len());
        let mut has_examples = false;
        for candidate in &candidates {
            if candidate.span.start < judged_to {
                continue;
            }
            let around = Surroundings::of(text, &candidate.span, &fences);
            judged_to = around.end;
            let written = &text[around.start..around.end];
            let is_another_example = has_examples && !around.is_announced() && !self.is_offered(candidate.name);
            if is_another_example || !self.was_meant(candidate, &around, channel) {
                has_examples |= channel == Channel::Text && around.quoting != Quoting::Quoted && around.is_discussed();
            } else if !self.was_made(candidate, written, channel) {
                return Some(self.finding(position, candidate, written, skipped.len() + around.start, channel));
            }
        }
        None
    }

    fn is_offered(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| self.offered.contains(name))
    }

    fn has_no_tools(&self) -> bool {
        self.knows_all_tools && self.offered.is_empty()
    }

    fn was_meant(&self, candidate: &Candidate, around: &Surroundings, channel: Channel) -> bool {
        let is_offered = self.is_offered(candidate.name);
        let was_promised = self.made.is_empty() && self.context.reply.stop_kind() == Some(StopKind::Calls);
        let is_backed = is_offered || was_promised;
        let is_placeholder = |name: &str| PLACEHOLDERS.contains(&name.to_lowercase().replace(['_', '-'], "").as_str());
        let is_plain = candidate.is_plain();
        // With no tools in the request, JSON or a code block is what the prompt asked for.
        let is_answer = (is_plain || around.quoting == Quoting::Fenced) && self.has_no_tools();
        let is_unbacked =
            !is_backed && (candidate.shape == Shape::Possible || candidate.name.is_some_and(is_placeholder));
        if around.quoting == Quoting::Quoted || is_answer || is_unbacked {
            return false;
        }
        let is_last = !around.has_prose_after();
        if channel == Channel::Reasoning && self.is_empty {
            return is_last || (is_backed || !is_plain) && !around.is_inside_sentence();
        }
        // Reasoning that goes on after a call has only weighed it, and so has reasoning that ends in plain JSON or code.
        if channel == Channel::Reasoning && (!is_last || is_plain && !(is_backed && self.made.is_empty())) {
            return false;
        }
        was_promised || reads_as_call(candidate, around, is_offered)
    }

    /// Reasoning may draft a call in any way. In the text, a call with other values is another call.
    fn was_made(&self, candidate: &Candidate, written: &str, channel: Channel) -> bool {
        let Some(name) = candidate.name else { return !self.made.is_empty() };
        let is_same = |call: &&Call| {
            let (input, snapshot) = call.effective_input();
            let strings =
                snapshot.rows().iter().take(16).filter(|row| row.kind == RowKind::String && row.value().len() < 80);
            let mut values = strings.map(|row| input[row.value()].trim_matches('"'));
            values.all(|value| {
                !value.is_ascii() || value.contains(['\\', '<', '>', '&', '\'']) || written.contains(value)
            })
        };
        self.made.get(name).is_some_and(|calls| {
            channel == Channel::Reasoning
                || !candidate.is_closed
                || calls.len() > MOST_CANDIDATES
                || calls.iter().any(is_same)
        })
    }

    fn finding(
        &self,
        position: usize,
        candidate: &Candidate,
        written: &str,
        start: usize,
        channel: Channel,
    ) -> Finding {
        let (cause, advice) = self.cause(candidate, channel);
        let message = format!(
            "A call{} was written in the {} {} ({}), so no client will run it. {cause}",
            candidate.name.map_or_default(|name| format!(" to {}", excerpt(name, 80))),
            if channel == Channel::Text { "text" } else { "reasoning" },
            candidate.form,
            quote(written, 100),
        );
        Finding::new(Code::CallAsText, message, self.context.place_of(position, start), Some(position)).advised(advice)
    }

    /// The likeliest cause, and the advice that fits it.
    fn cause(&self, candidate: &Candidate, channel: Channel) -> (&'static str, &'static str) {
        let is_open = !candidate.is_closed;
        let stop = self.context.reply.stop_kind();
        if self.has_no_tools() {
            (
                "The request lists no tools, so the server looked for no call.",
                "Do not run it from the text; offer the tool in the request, and check that no gateway drops the tools.",
            )
        } else if self.context.request.is_some_and(|request| request.forbids_calls) {
            (
                "The request's tool choice is none, so the server looked for no call.",
                "Do not run it from the text; allow calls, or leave the tools out and tell the model to answer without them.",
            )
        } else if is_open && !self.context.ended_normally() {
            (
                if stop.is_some() {
                    "The reply was stopped before the call closed, and a tool parser passes an unfinished call on as text."
                } else {
                    "The stream broke off before the call closed, but a tool parser that fits the model would have held it back."
                },
                "Do not run it from the text; see first why the reply ended early, and then check the server's tool parser.",
            )
        } else if self.context.is_vendors_model() {
            (
                "On its vendor's API this is a slip of the model's own, which it tends to copy once it is in the history.",
                "Do not run it from the text; send the request again, and leave this reply out of the history.",
            )
        } else if channel == Channel::Reasoning {
            (
                "The server's tool parser does not look there: the model did not close its reasoning first, or the reasoning parser missed that.",
                "Do not run it from the reasoning; check that the server's reasoning parser and chat template fit this model, or turn thinking off.",
            )
        } else if self.knows_all_tools && candidate.name.is_some() && !self.is_offered(candidate.name) {
            (
                "The request offered no tool of that name, and many tool parsers pass such a call on as text.",
                "Do not run it from the text; tell the model which tools it has, and if its calls to those end up here too, check the server's tool parser.",
            )
        } else if candidate.shape == Shape::OpenerMissing {
            (
                "Its opening tag is missing, and the server's tool parser waits for that tag.",
                "Do not run it from the text; send the request again, and if it recurs, update the server and its chat template.",
            )
        } else if candidate.shape == Shape::TokensStripped {
            (
                "The server stripped the model's special tokens without parsing them, so its tool parser is off or does not fit.",
                Code::CallAsText.advice(),
            )
        } else if candidate.is_plain() {
            (
                "The server's tool parser did not take it for a call; most likely the chat template did not teach the model the markup that the parser expects.",
                Code::CallAsText.advice(),
            )
        } else if is_open {
            (
                "The call never closes, so the server's tool parser missed it or gave up on it.",
                Code::CallAsText.advice(),
            )
        } else {
            (
                "The server's tool parser missed it: most likely that parser is off, or it or the chat template is made for another model.",
                Code::CallAsText.advice(),
            )
        }
    }
}

/// Going by the prose around it. The less a candidate looks like a call, the more that prose has to say for it.
fn reads_as_call(candidate: &Candidate, around: &Surroundings, is_offered: bool) -> bool {
    let is_last = !around.has_prose_after();
    let is_fenced = around.quoting == Quoting::Fenced;
    if around.is_inside_sentence() {
        false
    } else if candidate.is_plain() || is_fenced {
        // A model that writes bare JSON may well put it in a fence, whereas markup in a fence is mostly for show.
        let needs_no_words = !around.has_prose_before() || candidate.is_plain() && (is_offered || !is_fenced);
        is_last && needs_no_words && !around.may_be_example() || around.is_announced() && (is_offered || is_last)
    } else if is_offered {
        is_last || !around.is_example()
    } else {
        !around.is_example() && !around.is_discussed()
    }
}
