//! One recording, as a line of a `.blockstop` file holds it.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::finding::ExchangeFinding;
use serde::{Deserialize, Serialize};

use super::earlier::RequestText;
use crate::call_run::{CallRun, CallStage};
use crate::recording::{Chunk, CloseReason, Recording, RequestHead, ResponseHead};

#[derive(Clone, Serialize, Deserialize)]
pub struct BundleRecord {
    pub name: String,
    pub started_at: i64,
    pub request: RequestHead,
    pub request_body: RequestText,
    /// The earlier requests that no later one repeats.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forget: Vec<usize>,
    pub response: Option<ResponseHead>,
    pub body: RecordBody,
    /// Where each ends in the body, and the microseconds after the request at which it arrived.
    pub chunks: Vec<(u32, u64)>,
    pub close: CloseReason,
    #[serde(default)]
    pub remarks: Vec<ExchangeFinding>,
    #[serde(default)]
    pub runs: BTreeMap<usize, CallRun>,
    /// Only a demo has these three.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub captions: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordBody {
    Text(String),
    Base64(String),
}

impl BundleRecord {
    /// The writer adds the request's body.
    pub fn of(name: String, recording: Recording, runs: BTreeMap<usize, CallRun>) -> Self {
        let length = recording.body.len() as u32;
        Self {
            name,
            started_at: recording.started_at,
            request: recording.sent,
            request_body: RequestText::default(),
            forget: Vec::new(),
            response: recording.head,
            body: String::from_utf8(recording.body)
                .map_or_else(|bytes| RecordBody::Base64(BASE64_STANDARD.encode(bytes.as_bytes())), RecordBody::Text),
            chunks: recording.chunks.iter().map(|chunk| (chunk.end.min(length), chunk.micros)).collect(),
            close: recording.close.unwrap_or(CloseReason::Interrupted),
            remarks: recording.remarks,
            runs,
            prompt: None,
            captions: BTreeMap::new(),
            hidden: BTreeSet::new(),
        }
    }

    /// Trusts nothing in it: credentials are dropped again, and a call that was still waiting is answered.
    pub fn unpack(mut self) -> Result<(Recording, BTreeMap<usize, CallRun>), String> {
        let body = match self.body {
            RecordBody::Text(text) => text.into_bytes(),
            RecordBody::Base64(text) => {
                BASE64_STANDARD.decode(text).map_err(|error| format!("its body is not base64 ({error})"))?
            }
        };
        let in_order = self.chunks.is_sorted_by(|a, b| a.0 <= b.0 && a.1 <= b.1);
        if !in_order || self.chunks.last().map_or(0, |last| last.0 as usize) != body.len() {
            return Err("its chunks do not add up to its body".into());
        }
        for run in self.runs.values_mut() {
            run.abandon();
            // The file has no images, and a digest must not lead to one of another conversation's.
            if let CallStage::Done { result, .. } = &mut run.stage {
                result.images.clear();
            }
        }
        let recording = Recording {
            started_at: self.started_at,
            sent: self.request.cleaned(),
            head: self.response.map(ResponseHead::cleaned),
            body,
            chunks: self.chunks.into_iter().map(|(end, micros)| Chunk { end, micros }).collect(),
            close: Some(self.close),
            remarks: self.remarks,
            origin: None,
        };
        Ok((recording, self.runs))
    }
}
