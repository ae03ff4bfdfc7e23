//! Recognises a provider's word that it could not parse the model's call, in an error or in a stop reason. Gateways
//! pass one another's words on, so every known wording is read in every dialect.

use super::context::Context;
use crate::finding::{Code, Finding};
use crate::snapshot::{Snapshot, SyntaxError};
use crate::words::{count, excerpt, quote, sentence};

/// In lower case, with spaces for underscores.
const WORDINGS: [&str; 24] = [
    // Gemini's and Bedrock's stop reasons
    "malformed function call",
    "unexpected tool call",
    "malformed tool use",
    "malformed tool call",
    "invalid sequence as part of tooluse",
    // Groq
    "tool use failed",
    "output parse failed",
    "failed to call a function",
    // Ollama
    "error parsing tool call",
    "tool call parsing failed",
    "failed to parse xml",
    "xml syntax error on line",
    "expected element type <function>",
    // llama.cpp and LM Studio
    "failed to parse tool call",
    "failed to parse input at pos",
    "does not match the expected peg",
    "now finding less tool calls",
    "failed to generate a tool call",
    "failed to generate a valid tool call",
    // vLLM's Harmony parser, Cohere and others
    "unexpected tokens remaining in message header",
    "invalid tool generation",
    "failed to parse function call",
    "could not parse tool call",
    "unable to parse tool call",
];

pub fn find(context: &Context) -> Option<Finding> {
    let reply = context.reply;
    let (kind, words, generation) = match (&reply.error, &reply.stop) {
        (Some(error), _) => (&error.kind, error.message.as_str(), error.generation.as_deref()),
        (None, Some(stop)) if !stop.kind.is_whole() => {
            (&stop.word, stop.explanation.as_deref().unwrap_or_default(), None)
        }
        (None, _) => return None,
    };
    let said = format!("{kind} {}", excerpt(words, 1000)).to_lowercase().replace('_', " ");
    // Groq gives the same code to a forced call that never came.
    if !WORDINGS.iter().any(|wording| said.contains(wording)) || said.contains("did not call a tool") {
        return None;
    }
    let verb =
        if ["validation failed", "tool choice is none", "unexpected tool call"].iter().any(|it| said.contains(it)) {
            "accept"
        } else {
            "parse"
        };
    let quoted = if words.is_empty() { ".".into() } else { format!(": {}", sentence(&excerpt(words, 500))) };
    let message = format!("The provider could not {verb} the model's call, and reported {kind}{quoted}");
    let mut finding = Finding::new(Code::MalformedCall, message, context.stopped, None);
    if let Some(generation) = generation {
        finding = finding.adding(&format!("The model wrote {}.", quote(generation, 200)));
    }
    if let Some(fault) = generation.or_else(|| raw_in(words)).and_then(fault_in).filter(|_| verb == "parse") {
        finding = finding.adding(&fault);
    }
    if said.contains("tool call arguments as json") && reply.blocks.is_empty() {
        finding = finding
            .adding(
                "llama.cpp says the same of a broken call in the request's history, and then fails at once each time.",
            )
            .advised(
                "Check that each call in the history has whole JSON for its arguments; if so, send the request again.",
            );
    }
    Some(finding)
}

/// What the model wrote, where the provider's words include it.
fn raw_in(words: &str) -> Option<&str> {
    if let Some((_, rest)) = words.split_once("raw='") {
        return Some(rest.rsplit_once("', err=").map_or(rest, |(raw, _)| raw));
    }
    let rest = words.split_once(" at pos ").or_else(|| words.split_once("alformed function call"))?.1;
    Some(rest.split_once(": ")?.1)
}

/// Where the JSON in what the model wrote breaks. `None` if the call was not written in JSON.
fn fault_in(raw: &str) -> Option<String> {
    let (markup, json) = raw.split_at(raw.find('{')?);
    let is_other_syntax = markup.contains("<parameter") || markup.contains("<arg_") || markup.contains("default_api");
    if is_other_syntax || !markup.is_empty() && !json[1..].trim_start().starts_with(['"', '\'']) {
        return None;
    }
    let json = json.trim_end().trim_suffix("</function>").trim_suffix("</tool_call>").trim_end();
    let snapshot = Snapshot::of(json);
    match snapshot.error() {
        Some(SyntaxError { at, problem })
            if problem != SyntaxError::TRAILING || json[at..].starts_with(['}', ']']) || markup.is_empty() =>
        {
            Some(format!("Its JSON breaks at byte {at}, where it reads {}: {problem}.", quote(json.get(at..)?, 40)))
        }
        None if !snapshot.is_complete() => {
            Some(format!("Its JSON ends after {}, before it is whole.", count(json.len(), "byte")))
        }
        _ => {
            (!markup.is_empty()).then(|| "Its JSON is whole, so the fault is most likely in what surrounds it.".into())
        }
    }
}
