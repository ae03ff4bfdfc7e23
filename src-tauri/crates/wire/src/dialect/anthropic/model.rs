//! What a Claude model accepts, read from its id. Any other model gets the plainest request.

use crate::abilities::{Abilities, Effort};

/// The family and version in ids such as `claude-sonnet-5-6` and `us.anthropic.claude-opus-5`.
fn version(model: &str) -> Option<(&str, (u32, u32))> {
    let mut words = model.split_once("claude-")?.1.split(['-', '.', '@', ':']);
    let family = words.next().filter(|family| family.chars().all(char::is_alphabetic))?;
    // A date may follow the version.
    let mut numbers = words.map_while(|word| word.parse().ok().filter(|number| *number < 100));
    Some((family, (numbers.next()?, numbers.next().unwrap_or(0))))
}

pub fn is_at_least(model: &str, least: (u32, u32)) -> bool {
    version(model).is_some_and(|(_, version)| version >= least)
}

pub fn abilities(model: &str) -> Option<Abilities> {
    let (_, version) = version(model)?;
    let is_offered = |effort: &Effort| match effort {
        Effort::Xhigh => version >= (4, 7),
        Effort::Max => version >= (4, 6),
        _ => true,
    };
    Some(Abilities {
        efforts: Some(Effort::ALL.into_iter().filter(is_offered).collect()),
        context: Some(if version >= (5, 0) { 1_000_000 } else { 200_000 }),
        max_output: (version >= (5, 0)).then_some(128_000),
        images: Some(true),
        pdfs: Some(true),
        ..Abilities::default()
    })
}

pub fn can_force_tools(model: &str) -> bool {
    match version(model) {
        Some(("fable" | "mythos", version)) => version < (5, 1),
        Some((_, version)) => version < (5, 5),
        None => true,
    }
}

/// Outside Anthropic's own API, whose present version takes none. From 4.6 on, Claude thinks unless it is told not to,
/// and it takes no temperature while it thinks.
pub fn highest_temperature(model: &str) -> Option<f64> {
    (!is_at_least(model, (4, 6))).then_some(1.0)
}

/// Claude models read one another's thinking.
pub fn share_reasoning(model: &str, other: &str) -> bool {
    model.contains("claude") && other.contains("claude")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abilities_follow_the_version_in_the_id() {
        for (model, thinks, forces) in [
            ("claude-haiku-4-5-20251001", false, true),
            ("claude-opus-4-20250514", false, true),
            ("claude-3-7-sonnet-20250219", false, true),
            ("anthropic/claude-sonnet-4.6", true, true),
            ("claude-opus-5", true, true),
            ("claude-fable-5-1", true, false),
            ("global.anthropic.claude-sonnet-5-6", true, false),
            ("smollm2", false, true),
        ] {
            assert_eq!((is_at_least(model, (4, 6)), can_force_tools(model)), (thinks, forces), "{model}");
        }
    }
}
