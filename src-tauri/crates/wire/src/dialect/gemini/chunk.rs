//! One event of a stream, which has the shape of a whole response. The wire spells members in camel case, and the
//! Python SDK prints them in snake case.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::event::Usage;
use crate::json::Json;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk<'a> {
    #[serde(borrow)]
    pub candidates: Option<Vec<Candidate<'a>>>,
    #[serde(alias = "prompt_feedback")]
    pub prompt_feedback: Option<&'a RawValue>,
    #[serde(alias = "usage_metadata")]
    usage_metadata: Option<&'a RawValue>,
    #[serde(alias = "model_version")]
    pub model_version: Option<&'a RawValue>,
    #[serde(alias = "response_id")]
    response_id: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    /// Code Assist wraps each chunk in this.
    response: Option<Box<Chunk<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    content: Option<Content<'a>>,
    #[serde(alias = "finish_reason")]
    pub finish_reason: Option<&'a RawValue>,
    #[serde(alias = "finish_message")]
    pub finish_message: Option<&'a RawValue>,
    #[serde(alias = "safety_ratings")]
    pub safety_ratings: Option<&'a RawValue>,
    #[serde(alias = "grounding_metadata")]
    grounding_metadata: Option<&'a RawValue>,
    #[serde(alias = "citation_metadata")]
    citation_metadata: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Content<'a> {
    /// As their text, since one of another kind than text or a call is kept whole.
    #[serde(borrow)]
    parts: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part<'a> {
    #[serde(borrow)]
    pub text: Option<&'a RawValue>,
    pub thought: Option<bool>,
    #[serde(alias = "thought_signature")]
    pub thought_signature: Option<&'a RawValue>,
    #[serde(alias = "function_call")]
    pub function_call: Option<FunctionCall<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionCall<'a> {
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(borrow)]
    pub args: Option<&'a RawValue>,
    #[serde(alias = "partial_args")]
    pub partial_args: Option<Vec<PartialArg<'a>>>,
    #[serde(alias = "will_continue")]
    pub will_continue: Option<bool>,
}

/// `nullValue` is itself null on the wire, so it is what an argument with no other value has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartialArg<'a> {
    #[serde(alias = "json_path")]
    pub json_path: Option<String>,
    #[serde(borrow, alias = "string_value")]
    pub string_value: Option<&'a RawValue>,
    #[serde(alias = "number_value")]
    pub number_value: Option<&'a RawValue>,
    #[serde(alias = "bool_value")]
    pub bool_value: Option<&'a RawValue>,
    #[serde(alias = "will_continue")]
    pub will_continue: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    #[serde(alias = "prompt_token_count")]
    prompt_token_count: Option<u64>,
    #[serde(alias = "tool_use_prompt_token_count")]
    tool_use_prompt_token_count: Option<u64>,
    #[serde(alias = "cached_content_token_count")]
    cached_content_token_count: Option<u64>,
    #[serde(alias = "candidates_token_count")]
    candidates_token_count: Option<u64>,
    #[serde(alias = "thoughts_token_count")]
    thoughts_token_count: Option<u64>,
}

#[derive(Deserialize)]
struct Sources {
    #[serde(alias = "groundingChunks", alias = "grounding_chunks", alias = "citationSources")]
    citations: Option<Vec<Json>>,
}

/// Metadata must never fail a turn, so a value of another type counts as missing.
pub fn lenient<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

impl<'a> Chunk<'a> {
    pub fn parse(data: &'a str) -> serde_json::Result<Self> {
        let mut outer: Self = serde_json::from_str(data)?;
        Ok(outer.response.take().map_or(outer, |inner| *inner))
    }

    /// Whether it has any member of a response.
    pub fn is_response(&self) -> bool {
        self.candidates.is_some()
            || [self.prompt_feedback, self.usage_metadata, self.response_id].iter().any(Option::is_some)
    }

    /// As its JSON.
    pub fn id(&self) -> Option<&'a str> {
        self.response_id.map(RawValue::get).filter(|id| *id != "\"\"")
    }

    pub fn first_candidate(&self) -> Option<&Candidate<'a>> {
        self.candidates.as_ref()?.iter().find(|candidate| candidate.index.unwrap_or(0) == 0)
    }

    /// Gemini counts cached tokens among the prompt's, and thoughts beside the answer's. We do the opposite.
    pub fn usage(&self) -> Option<Usage> {
        let counts: Counts = lenient(self.usage_metadata)?;
        let sum = |counts: [Option<u64>; 2]| counts.into_iter().flatten().reduce(u64::saturating_add);
        let cache_read = counts.cached_content_token_count;
        let fresh = counts.prompt_token_count.map(|all| all.saturating_sub(cache_read.unwrap_or(0)));
        Some(Usage {
            input: sum([fresh, counts.tool_use_prompt_token_count]),
            cache_read,
            output: sum([counts.candidates_token_count, counts.thoughts_token_count]),
            ..Usage::default()
        })
    }
}

impl<'a> Candidate<'a> {
    pub fn parts(&self) -> &[&'a RawValue] {
        self.content.as_ref().and_then(|content| content.parts.as_deref()).unwrap_or_default()
    }

    /// What the answer is grounded in, or recites.
    pub fn sources(&self) -> impl Iterator<Item = Json> {
        let lists = [self.grounding_metadata, self.citation_metadata].into_iter().filter_map(lenient::<Sources>);
        lists.filter_map(|sources| sources.citations).flatten()
    }
}
