//! The SigV4 signature that a client made for the tap's address.

use std::time::SystemTime;

use aws_smithy_types::DateTime;
use aws_smithy_types::date_time::Format;
use blockstop_recording::redact::credentials::SIGNED;
use http::{HeaderMap, header};

pub struct ClientSignature {
    pub key_id: String,
    pub region: String,
    pub service: String,
    /// The names of the headers that it covers.
    pub covered: Vec<String>,
    pub time: SystemTime,
    /// In hexadecimal.
    pub value: String,
}

/// Whether it claims to have a signature, readable or not.
pub fn is_signed(headers: &HeaderMap) -> bool {
    headers.get(header::AUTHORIZATION).is_some_and(|value| value.as_bytes().starts_with(SIGNED.as_bytes()))
}

impl ClientSignature {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let fields = headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix(SIGNED)?;
        let field = |name: &str| fields.split(',').find_map(|field| field.trim().strip_prefix(name)?.strip_prefix('='));
        let [key_id, _day, region, service, "aws4_request"] = field("Credential")?.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            key_id: key_id.into(),
            region: region.into(),
            service: service.into(),
            covered: field("SignedHeaders")?.split(';').map(str::to_owned).collect(),
            time: time_in(headers.get("x-amz-date")?.to_str().ok()?)?,
            value: field("Signature")?.into(),
        })
    }

    pub fn covers(&self, header: &str) -> bool {
        self.covered.iter().any(|name| name == header)
    }
}

/// From a stamp such as `20270102T030405Z`.
fn time_in(stamp: &str) -> Option<SystemTime> {
    let [year, month, day_and_hour, minute, rest] =
        [stamp.get(..4)?, stamp.get(4..6)?, stamp.get(6..11)?, stamp.get(11..13)?, stamp.get(13..)?];
    let time = DateTime::from_str(&format!("{year}-{month}-{day_and_hour}:{minute}:{rest}"), Format::DateTime);
    time.ok()?.try_into().ok()
}
