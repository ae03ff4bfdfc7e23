//! Vertex AI's paths that pass a request on to a publisher's model in that publisher's own format.

pub(super) const STREAM: &str = ":streamRawPredict";
pub(super) const WHOLE: &str = ":rawPredict";
pub(super) const COUNT_TOKENS: &str = "/count-tokens:rawPredict";

fn without_operation(path: &str) -> Option<&str> {
    path.strip_suffix(STREAM).or_else(|| path.strip_suffix(WHOLE))
}

pub(super) fn model_in(path: &str) -> Option<String> {
    let (_, model) = without_operation(path)?.rsplit_once("/models/")?;
    Some(percent_encoding::percent_decode_str(model).decode_utf8_lossy().into_owned())
}

/// Whether it leads to a model that is not Anthropic's, and so says nothing of the dialect.
pub(super) fn is_anothers_raw_path(path: &str) -> bool {
    without_operation(path).is_some_and(|model| !model.contains("anthropic") && !model.contains("claude"))
}
