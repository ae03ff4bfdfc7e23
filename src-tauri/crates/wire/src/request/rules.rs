//! What an API and its models take. History is fitted to these facts, with no knowledge of whose they are.

use super::adapted::AdaptedBlock;
use crate::media::MediaLimits;

/// Each `&str` is a model's id.
pub struct RequestRules {
    pub media: MediaLimits,
    /// Whether this model can be made to call a tool.
    pub can_force_tools: fn(&str) -> bool,
    /// `None` if this model takes no temperature.
    pub(crate) highest_temperature: fn(&str) -> Option<f64>,
    /// The model to suppose behind an id that names none.
    pub(crate) model_behind: fn(&str) -> Option<&'static str>,
    /// Whether two different models on one host read each other's reasoning and own fields.
    pub(crate) share_reasoning: fn(&str, &str) -> bool,
    /// If this model does not, they follow the results.
    pub(crate) takes_images_in_results: fn(&str) -> bool,
    pub(crate) can_replay: fn(&AdaptedBlock) -> bool,
}
