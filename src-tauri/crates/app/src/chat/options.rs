//! One change to a conversation's options, with what follows from it. Two tabs that each change something else keep
//! both changes.

use std::path::PathBuf;

use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_wire::abilities::Effort;
use blockstop_wire::request::ToolChoice;
use serde::Deserialize;
use ts_rs::TS;

/// For a model whose own limit is not known.
pub const MOST_OUTPUT_TOKENS: u32 = 4_000_000;

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OptionChange {
    Route(Route),
    /// A blank one is the connection's own.
    Model(String),
    /// As it was typed. Anything below 1 is the connection's own.
    MaxTokens(Option<f64>),
    System(String),
    Effort(Option<Effort>),
    /// As it was typed.
    Temperature(Option<f64>),
    Folder(Option<PathBuf>),
    Permission {
        tools: Vec<String>,
        permission: Permission,
    },
    Server {
        name: String,
        offered: bool,
    },
    Parallel(bool),
    Choice(ToolChoice),
}

impl OptionChange {
    /// `most_output` is the most tokens that the model in use can write.
    pub fn apply(self, options: &mut ChatOptions, most_output: u32) {
        match self {
            Self::Route(route) => options.set_route(route),
            Self::Model(model) => options.model = Some(model.trim().to_owned()).filter(|model| !model.is_empty()),
            Self::MaxTokens(typed) => {
                options.max_tokens = typed.filter(|typed| *typed >= 1.0).map(|typed| most_output.min(typed as u32));
            }
            Self::System(system) => options.system = system,
            Self::Effort(effort) => options.effort = effort,
            Self::Temperature(typed) => options.temperature = typed.map(|typed| typed.max(0.0)),
            Self::Folder(folder) => options.folder = folder,
            Self::Permission { tools, permission } => {
                options.permissions.extend(tools.into_iter().map(|tool| (tool, permission)));
            }
            Self::Server { name, offered: true } => {
                options.servers.insert(name);
            }
            Self::Server { name, offered: false } => {
                options.servers.remove(&name);
            }
            Self::Parallel(parallel) => options.parallel = parallel,
            Self::Choice(choice) => options.choice = choice,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_connection_ends_the_model_and_the_limit_but_not_the_system_prompt() {
        let kept = ChatOptions { system: "Be brief".into(), ..ChatOptions::default() };
        let mut options = ChatOptions { model: Some("other".into()), max_tokens: Some(9), ..kept.clone() };
        OptionChange::Route(Route::Demo).apply(&mut options, 100);
        assert_eq!(options, kept);
    }

    #[test]
    fn a_typed_limit_is_whole_positive_and_within_the_models_own() {
        for (typed, saved) in [(12.7, Some(12)), (1e30, Some(100)), (0.5, None), (-3.0, None)] {
            let mut options = ChatOptions::default();
            OptionChange::MaxTokens(Some(typed)).apply(&mut options, 100);
            assert_eq!(options.max_tokens, saved, "{typed}");
        }
    }
}
