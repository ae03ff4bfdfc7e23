//! Which optional features go into a request. An encoder asks here before it uses one.

use super::adapted::{Adapted, AdaptedBlock};
use super::spec::{DEFAULT_MAX_TOKENS, RequestSpec, ToolChoice};
use crate::abilities::Effort;
use crate::adaptation::Feature;
use crate::json::Fields;

/// Keeps track of the features that go into a request.
pub(crate) struct Features<'a> {
    spec: RequestSpec<'a>,
    pub used: Vec<Feature>,
    pub max_tokens: Option<u32>,
}

impl<'a> Features<'a> {
    /// Starts with those that the adapted history and tools hold.
    pub fn of(spec: &RequestSpec<'a>, adapted: &Adapted) -> Self {
        let used = adapted.files.iter().map(|file| Feature::of(&file.about)).collect();
        let mut features = Self { spec: *spec, used, max_tokens: None };
        features.want(Feature::Tools, !adapted.tools.is_empty());
        features.want(Feature::ClaudeProfile, adapted.known_model != spec.model);
        features.want(
            Feature::Reasoning,
            adapted.messages.iter().flat_map(|message| &message.entries).any(AdaptedBlock::is_reasoning),
        );
        features
    }

    /// Whether to use a feature that `applies`.
    pub fn want(&mut self, feature: Feature, applies: bool) -> bool {
        let wanted = applies && !self.spec.is_without(feature);
        if wanted {
            self.used.push(feature);
        }
        wanted
    }

    /// The output limit for an API that needs one.
    pub fn required_limit(&mut self) -> u32 {
        *self.max_tokens.insert(self.spec.limit(Some(DEFAULT_MAX_TOKENS)).unwrap_or(DEFAULT_MAX_TOKENS))
    }

    /// The output limit for an API that needs none.
    pub fn optional_limit(&mut self, usual: Option<u32>) -> Option<u32> {
        self.max_tokens = self.spec.limit(usual).filter(|_| self.want(Feature::OutputLimit, true));
        self.max_tokens
    }

    pub fn effort(&mut self) -> Option<Effort> {
        self.spec.effort.filter(|_| self.want(Feature::Effort, true))
    }

    /// The member that asks for it, which has the same name in every API, or no member.
    pub fn temperature(&mut self) -> Fields {
        let wanted = self.spec.temperature.filter(|_| self.want(Feature::Temperature, true));
        wanted.map_or_default(|temperature| crate::fields! { "temperature": temperature })
    }

    /// The tool choice that was asked for, if the model can be held to it.
    pub fn choice(&mut self, adapted: &Adapted) -> &'a ToolChoice {
        let spec = self.spec;
        let is_offered = match spec.choice {
            ToolChoice::Auto => false,
            ToolChoice::Any => adapted.offers_tools,
            ToolChoice::Tool(name) => adapted.offers_tools && adapted.tools.iter().any(|tool| tool.name == *name),
        };
        let forces = is_offered && adapted.can_force_tools;
        if self.want(Feature::ForcedChoice, forces) { spec.choice } else { &ToolChoice::Auto }
    }
}
