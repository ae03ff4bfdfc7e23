//! Vertex AI's hosts, and its paths that pass a request on to a publisher's model in that publisher's own format.

pub const HOST: &str = "https://aiplatform.googleapis.com";
pub(super) const STREAM: &str = ":streamRawPredict";
pub(super) const WHOLE: &str = ":rawPredict";
pub(super) const COUNT_TOKENS: &str = "/count-tokens:rawPredict";

pub(crate) fn is_operation(end: &str) -> bool {
    without_operation(end).is_some()
}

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

/// The host of the location that a path names.
pub fn host_for(path: &str) -> Option<String> {
    let location = path.split_once("/locations/")?.1.split(['/', '?', ':']).next()?;
    let is_name = location.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    match location {
        "global" => Some(HOST.into()),
        "us" | "eu" => Some(format!("https://aiplatform.{location}.rep.googleapis.com")),
        _ if is_name && !location.is_empty() => Some(format!("https://{location}-aiplatform.googleapis.com")),
        _ => None,
    }
}

/// Whether a scheme, host and port are one of Vertex AI's own.
pub fn owns(host: &str) -> bool {
    host == HOST
        || host.ends_with("-aiplatform.googleapis.com")
        || host.starts_with("https://aiplatform.") && host.ends_with(".rep.googleapis.com")
}
