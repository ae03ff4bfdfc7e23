//! Why a candidate finished, or why its prompt was blocked.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::chunk::{Candidate, lenient};
use crate::event::{Stop, StopKind};

/// Older SDKs ask for enums as numbers. From 6 on, the Gemini API and Vertex AI number the reasons differently.
const NUMBERED: [&str; 6] = ["FINISH_REASON_UNSPECIFIED", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback<'a> {
    #[serde(borrow, alias = "block_reason")]
    block_reason: Option<&'a RawValue>,
    #[serde(alias = "block_reason_message")]
    block_reason_message: Option<String>,
    #[serde(alias = "safety_ratings")]
    safety_ratings: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Rating {
    category: Option<String>,
    blocked: Option<bool>,
}

/// `STOP` ends a reply with calls as well as one without.
pub fn of_candidate(candidate: &Candidate, has_calls: bool) -> Option<Stop> {
    let numbered = lenient::<usize>(candidate.finish_reason).and_then(|number| NUMBERED.get(number));
    let word = numbered.map_or(word(candidate.finish_reason?), |word| (*word).to_owned());
    let kind = match word.as_str() {
        "" | "FINISH_REASON_UNSPECIFIED" => return None,
        "STOP" if has_calls => StopKind::Calls,
        "STOP" => StopKind::Answered,
        "MAX_TOKENS" | "CONTINUATION" => StopKind::TokenLimit,
        "SAFETY"
        | "RECITATION"
        | "LANGUAGE"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION"
        | "ESCALATION"
        | "PUP_LIMITED_DISABLED"
        | "MODEL_ARMOR" => StopKind::Refused,
        _ => StopKind::Other,
    };
    let said = lenient::<String>(candidate.finish_message).filter(|said| !said.trim().is_empty());
    let explanation = said.or_else(|| blocked_for(candidate.safety_ratings)).filter(|_| !kind.is_whole());
    Some(Stop { word, kind, explanation })
}

pub fn of_prompt(feedback: Option<&RawValue>) -> Option<Stop> {
    let feedback: Feedback = lenient(feedback)?;
    let word = Some(word(feedback.block_reason?)).filter(|word| word != "0" && !word.ends_with("_UNSPECIFIED"))?;
    let why = feedback.block_reason_message.or_else(|| blocked_for(feedback.safety_ratings));
    let explanation = format!("The prompt itself was blocked. {}", why.unwrap_or_default());
    Some(Stop { word, kind: StopKind::Refused, explanation: Some(explanation.trim_end().to_owned()) })
}

fn word(raw: &RawValue) -> String {
    lenient(Some(raw)).unwrap_or_else(|| raw.get().to_owned())
}

fn blocked_for(ratings: Option<&RawValue>) -> Option<String> {
    let blocking = lenient::<Vec<Rating>>(ratings)?.into_iter().filter(|rating| rating.blocked == Some(true));
    let categories: Vec<_> = blocking.filter_map(|rating| rating.category).collect();
    (!categories.is_empty()).then(|| format!("It was rated as {}.", categories.join(" and ")))
}
