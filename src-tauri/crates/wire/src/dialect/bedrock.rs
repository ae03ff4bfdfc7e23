//! What Bedrock's two dialects share: hosts, paths, frames and exceptions.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::api::{Emit, Vendor};
use super::error;
use crate::event::FrameLabel;
use crate::frame::{Frame, write};

pub(super) const VENDOR: Vendor = Vendor {
    name: "Bedrock",
    base_url: "https://bedrock-runtime.us-east-1.amazonaws.com",
    key_variable: "AWS_BEARER_TOKEN_BEDROCK",
    url_variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    model: "global.anthropic.claude-sonnet-5-6",
    owns: |host| region_of(host).is_some(),
    uses_aws_signing: true,
};

/// Bedrock's address in a region.
pub fn url_in(region: &str) -> String {
    format!("https://bedrock-runtime.{region}.amazonaws.com")
}

/// The region of one of Bedrock's own hosts. Other names under amazonaws.com, such as an S3 bucket's,
/// can belong to anyone.
pub fn region_of(host: &str) -> Option<&str> {
    let (service, rest) = host.strip_prefix("https://")?.split_once('.')?;
    let region = rest
        .strip_suffix(".amazonaws.com")
        .filter(|_| matches!(service, "bedrock-runtime" | "bedrock-runtime-fips"))?;
    let (place, number) = region.rsplit_once('-')?;
    (place.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') && number.parse::<u8>().is_ok())
        .then_some(region)
}

/// The model to suppose behind the ARN of an application inference profile or of provisioned throughput, which names
/// none. It stands for any Claude that thinks adaptively.
pub(super) fn model_behind(id: &str) -> Option<&'static str> {
    let resource = id.strip_prefix("arn:")?.splitn(5, ':').nth(4)?;
    matches!(resource.split_once('/')?.0, "application-inference-profile" | "provisioned-model")
        .then_some("claude-sonnet-4-6")
}

/// The model id is one segment, even if it is an ARN.
pub(super) fn path(model: &str, operation: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    format!("/model/{}{operation}", utf8_percent_encode(model, RESERVED))
}

/// The model that such a path names.
pub(super) fn model_in(path: &str) -> Option<String> {
    let (model, _) = path.split_once("/model/")?.1.split_once('/')?;
    Some(percent_encoding::percent_decode_str(model).decode_utf8_lossy().into_owned())
}

/// The operation that answers in one body, in whatever format its model has.
pub const INVOKE: &str = "/invoke";

/// InvokeModel also serves models that give no reply, which only their ids tell apart.
pub(crate) fn invokes_other_service(path: &str) -> bool {
    const SERVICES: [&str; 5] = ["embed", "rerank", "image", "canvas", "stability"];
    path.ends_with(INVOKE) && model_in(path).is_none_or(|model| SERVICES.iter().any(|word| model.contains(word)))
}

/// The event's name and payload, from a binary frame or from a dump's `{name: payload}`.
pub(super) fn named<'a>(frame: &'a Frame) -> Option<(&'a str, &'a str)> {
    frame.name.map(|name| (name, frame.data)).or_else(|| payload(frame.data))
}

pub(super) fn payload(dumped: &str) -> Option<(&str, &str)> {
    let members: indexmap::IndexMap<&str, &serde_json::value::RawValue> = serde_json::from_str(dumped).ok()?;
    members
        .iter()
        .find(|(_, payload)| payload.get().starts_with('{'))
        .or(members.first())
        .map(|(name, payload)| (*name, payload.get()))
}

/// The event in the payload of one of InvokeModel's chunks. A dump made with an SDK has it decoded already.
pub(super) fn unwrap_chunk(payload: &str) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Chunk<'a> {
        #[serde(borrow)]
        bytes: Cow<'a, str>,
    }
    let Chunk { bytes } = serde_json::from_str(payload).ok()?;
    if bytes.starts_with('{') {
        Some(bytes.into_owned().into_bytes())
    } else {
        BASE64_STANDARD.decode(bytes.as_ref()).ok()
    }
}

pub(super) const COUNT_TOKENS: &str = "/count-tokens";

/// Its value is the name of an exception, and then a colon and a URL.
pub(super) const ERROR_HEADER: &str = "x-amzn-errortype";

pub(super) const OVERLOADED: &str = r#"{"serviceUnavailableException":{"message":"Overloaded"}}"#;

pub(super) fn framed(dumped: &str) -> Vec<u8> {
    payload(dumped).map_or_default(|(name, payload)| write::binary(name, payload))
}

pub(super) fn is_exception(name: &str) -> bool {
    name.ends_with("Exception")
}

pub(super) fn exception(name: &str, payload: &str, emit: Emit) -> FrameLabel {
    emit(error::event(payload, Some(name)));
    FrameLabel::ERROR
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bedrocks_own_hosts_have_a_region() {
        assert_eq!(region_of(&url_in("us-gov-west-1")), Some("us-gov-west-1"));
        for other in ["s3", "s3-us-west-2", "s3.us-east-1", "us-east-1.amazonaws.com.example.test/"] {
            assert_eq!(region_of(&url_in(other)), None, "{other}");
        }
    }
}
