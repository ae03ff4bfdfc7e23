//! The shape of a Chat Completions chunk, which a whole completion shares.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::Json;

#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub model: Option<&'a RawValue>,
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<&'a RawValue>,
    pub x_groq: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Choice<'a> {
    pub index: Option<u64>,
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    pub message: Option<&'a RawValue>,
    pub text: Option<&'a RawValue>,
    pub finish_reason: Option<String>,
    pub native_finish_reason: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub struct Delta<'a> {
    #[serde(borrow)]
    pub role: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub refusal: Option<String>,
    pub reasoning_content: Option<&'a RawValue>,
    pub reasoning: Option<&'a RawValue>,
    pub reasoning_details: Option<&'a RawValue>,
    pub tool_calls: Option<Vec<CallDelta<'a>>>,
    pub function_call: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
pub struct CallDelta<'a> {
    pub index: Option<i64>,
    pub id: Option<String>,
    #[serde(borrow)]
    pub function: Option<Function<'a>>,
    /// In place of `function`, for a tool that takes text.
    #[serde(borrow)]
    pub custom: Option<Function<'a>>,
    pub extra_content: Option<Json>,
    /// It came in `function_call`, which has no id and no index.
    #[serde(skip)]
    pub is_legacy: bool,
}

#[derive(Default, Deserialize)]
pub struct Function<'a> {
    pub name: Option<String>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    pub input: Option<&'a RawValue>,
}

impl Delta<'_> {
    pub fn is_silent(&self) -> bool {
        let prose = [self.content, self.reasoning, self.reasoning_content].into_iter().flatten();
        prose.map(RawValue::get).all(|text| text == "\"\"")
            && self.tool_calls.as_ref().is_none_or(Vec::is_empty)
            && self.function_call.is_none()
    }
}

impl Choice<'_> {
    /// Whether it is from the older Completions API, or from a model that answers in its format.
    pub fn is_text_completion(&self) -> bool {
        self.text.is_some() && self.delta.is_none() && self.message.is_none()
    }
}
