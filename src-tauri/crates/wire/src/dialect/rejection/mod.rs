//! What a server's rejection names as the fault of a request. Gateways pass one another's words on, so every known
//! wording is read in every dialect. Only what the request held can be named.

mod files;
mod limit;
mod message;
#[cfg(test)]
mod tests;

pub(crate) use message::RejectionCause;
pub use message::{Rejection, is_overflow, is_throttle};

use crate::adaptation::Feature;
use crate::request::EncodedRequest;

/// Wordings that a server may give with any status.
const UNSUPPORTED: [(Feature, &str); 3] = [
    (
        Feature::Tools,
        r"(?x) (not|n't|no\ endpoints\ found\ that)\ support\ (tools|tool[\ _-](use|call)|function[\ _-]call|functions)
        | \b(tools|tool[\ _](use|call\w*)|function[\ _]call\w*)\W*\ ((is|are)\ )?(currently\ )?(not\ (yet\ )?(supported|enabled|available)|unsupported)
        | --enable-auto-tool-choice | --tool-call-parser | tools\ param\ requires
        | (unsupported|unknown|unrecognized)\ (request\ )?(param|field|argument)[\w\ ]*\W+tools([^\w.\[]|\.?$)",
    ),
    (Feature::ForcedChoice, r"support the provided .?tool_choice"),
    (Feature::Cache, r"did not allow prompt caching"),
];

/// The optional fields, as a server that validates a request names them. An earlier row is the likelier cause.
const FIELDS: [(Feature, &str); 12] = [
    (Feature::Temperature, r"\btemperature\b"),
    (Feature::ClaudeProfile, r"extraneous key|malformed input request"),
    (
        Feature::EagerInput,
        r"eager_input_streaming|stream_?function_?call_?arguments|anthropic.beta|beta (flag|header|feature)",
    ),
    (Feature::ForcedChoice, r"tool_?choice|function.?calling.?(config|mode)|forced function calling"),
    (Feature::Cache, r"cache_control|cache_?point|\bcaching\b"),
    (Feature::Effort, r"(\b|_)effort\b|output_?config|budget_tokens|thinking.?(level|budget)|think value"),
    (Feature::Usage, r"stream_options|include_usage"),
    (Feature::OldLimitName, r"max_completion_tokens"),
    (Feature::Reasoning, r"(\b|_)signature\b|`(redacted_)?thinking`|encrypted.content|reasoning.?(content|details)"),
    (Feature::Thinking, r"\b(thinking|reasoning)\b|thinking_?config|include_?thoughts"),
    (Feature::Effort, r"\b(thinking|reasoning)\b"),
    (Feature::OutputLimit, r"(unsupported|unknown|unrecognized).{0,40}\bmax_(output_|completion_)?tokens"),
];

/// The likeliest first.
pub(crate) fn rejection_causes(rejection: &Rejection, request: &EncodedRequest) -> Vec<RejectionCause> {
    if matches!(rejection.status, 0..=399 | 401 | 407 | 408) || is_throttle(&rejection.message) {
        return Vec::new();
    }
    let named = |(feature, wording): &(Feature, &str)| {
        (request.features.contains(feature) && rejection.says(wording)).then_some(RejectionCause::Feature(*feature))
    };
    let mut faults = limit::faults(rejection, request);
    if !faults.is_empty() || rejection.status == 429 || is_overflow(&rejection.message) {
        return faults;
    }
    faults.extend(UNSUPPORTED.iter().filter_map(named));
    // A schema's own words, such as a property called `image`, say nothing about the rest of the request.
    let is_invalid = matches!(rejection.status, 400 | 422);
    if is_invalid && let Some(tool) = faulty_tool(rejection, request) {
        faults.push(RejectionCause::Tool(tool));
        return faults;
    }
    faults.extend(files::fault(rejection, request));
    if is_invalid {
        faults.extend(FIELDS.iter().filter_map(named));
        // That a profile stands for Claude was only ever our guess.
        faults.extend(named(&(Feature::ClaudeProfile, "")));
    }
    faults
}

/// The tool whose schema it objects to, by its name or its place in the list.
fn faulty_tool(rejection: &Rejection, request: &EncodedRequest) -> Option<String> {
    if !rejection.says(r"schema|\.parameters\b|function_?declarations\[")
        || rejection.says("eager_input_streaming|cache_control|cachepoint")
    {
        return None;
    }
    let quoted = |name: &&String| rejection.says(&format!(r#"(function|tool)\W{{1,3}}{}['"`]"#, regex::escape(name)));
    let listed = || {
        let position = rejection.number(r"function_?declarations\[(\d+)").or(rejection.number(r"\btools[.\[/](\d+)"))?;
        request.tools.get(position as usize)
    };
    request.tools.iter().find(quoted).or_else(listed).cloned()
}
