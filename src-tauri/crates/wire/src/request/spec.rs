//! What a request is to ask for, in neutral terms.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::abilities::Effort;
use crate::adaptation::{Adaptation, Feature};
use crate::history::Message;
use crate::json::{Fields, Json};
use crate::media::Contents;

pub const DEFAULT_MAX_TOKENS: u32 = 16_384;

#[derive(Clone, Copy)]
pub struct RequestSpec<'a> {
    /// The destination's scheme, host and port.
    pub host: &'a str,
    pub model: &'a str,
    /// `None` leaves the output limit to the server, or asks for [`DEFAULT_MAX_TOKENS`] where the API needs one.
    pub max_tokens: Option<u32>,
    /// The model's own output limit, if that is known.
    pub max_output: Option<u32>,
    pub system: Option<&'a str>,
    /// One that the model offers, or `None` for its default.
    pub effort: Option<Effort>,
    /// One that the model takes, or `None` for its default.
    pub temperature: Option<f64>,
    pub tools: &'a [ToolSpec],
    pub choice: &'a ToolChoice,
    pub parallel: bool,
    pub history: &'a [Message],
    pub contents: &'a Contents,
    /// The user's own additions to the body.
    pub extra_body: &'a Fields,
    /// What this server's rejections have called for.
    pub adaptations: &'a [Adaptation],
}

impl RequestSpec<'_> {
    pub(crate) fn is_without(&self, feature: Feature) -> bool {
        self.adaptations.contains(&Adaptation::Without(feature))
    }

    /// The output limit to ask for, with `usual` in place of none.
    pub(crate) fn limit(&self, usual: Option<u32>) -> Option<u32> {
        let learned = self.adaptations.iter().filter_map(|adaptation| match adaptation {
            Adaptation::MaxTokens(most) => Some(*most),
            _ => None,
        });
        let wanted = self.max_tokens.or(usual).into_iter().chain(learned).min()?;
        Some(wanted.min(self.max_output.unwrap_or(u32::MAX)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Json,
}

impl ToolSpec {
    pub(crate) fn with_schema_as(&self, key: &str) -> Fields {
        let mut members = crate::fields! { "name": self.name, "description": self.description };
        members.insert(key.to_owned(), self.schema.clone());
        members
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ToolChoice {
    #[default]
    Auto,
    Any,
    Tool(String),
}
