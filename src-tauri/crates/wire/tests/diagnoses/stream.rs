//! Writes a Chat Completions stream, and reads its findings.

use blockstop_wire::finding::{Code, Finding};
use blockstop_wire::reply::Reply;
use blockstop_wire::request::{OfferedTool, RequestInfo};
use blockstop_wire::{Json, Pipeline};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Stream {
    deltas: Vec<Value>,
    calls: usize,
    model: &'static str,
    stop: &'static str,
    used: Option<u64>,
    request: Option<RequestInfo>,
}

pub fn stream() -> Stream {
    Stream { deltas: Vec::new(), calls: 0, model: "local-8b", stop: "stop", used: None, request: None }
}

impl Stream {
    pub fn says(mut self, text: &str) -> Self {
        self.deltas.push(json!({ "content": text }));
        self
    }

    pub fn thinks(mut self, text: &str) -> Self {
        self.deltas.push(json!({ "reasoning_content": text }));
        self
    }

    pub fn calls(mut self, name: &str, fragments: &[&str]) -> Self {
        let index = self.calls;
        let opening = json!({ "index": index, "id": format!("c{index}"), "function": { "name": name } });
        let rest = fragments.iter().map(|fragment| json!({ "index": index, "function": { "arguments": fragment } }));
        self.deltas.extend([opening].into_iter().chain(rest).map(|call| json!({ "tool_calls": [call] })));
        Self { calls: index + 1, stop: "tool_calls", ..self }
    }

    pub fn by(self, model: &'static str) -> Self {
        Self { model, ..self }
    }

    pub fn stops(self, stop: &'static str) -> Self {
        Self { stop, ..self }
    }

    pub fn used(self, tokens: u64) -> Self {
        Self { used: Some(tokens), ..self }
    }

    /// Makes the request known.
    pub fn limit(mut self, tokens: u64) -> Self {
        self.request.get_or_insert_default().max_tokens = Some(tokens);
        self
    }

    pub fn offering(self, name: &str, schema: Value) -> Self {
        let mut stream = self.limit(8192);
        let tool = OfferedTool { name: name.into(), schema: Some(Json::of(&schema)) };
        stream.request.as_mut().unwrap().tools.get_or_insert_default().push(tool);
        stream
    }

    pub fn forbidding_calls(mut self) -> Self {
        self.request.get_or_insert_default().forbids_calls = true;
        self
    }

    pub fn reply(&self) -> Reply {
        let choices = self.deltas.iter().map(|delta| json!({ "delta": delta }));
        let chunks = choices.chain([json!({ "delta": {}, "finish_reason": self.stop })]).map(|choice| {
            json!({ "id": "r", "model": self.model, "choices": [choice], "usage": { "completion_tokens": self.used } })
        });
        let mut pipeline = Pipeline::default();
        chunks.for_each(|chunk| pipeline.push(format!("data: {chunk}\n\n").as_bytes(), 0));
        pipeline.push(b"data: [DONE]\n\n", 0);
        pipeline.finish_for(self.request.as_ref());
        pipeline.reply().clone()
    }

    pub fn codes(&self) -> String {
        self.reply().findings.iter().map(|finding| finding.code.name()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn finding(&self, code: Code) -> Finding {
        let findings = self.reply().findings;
        let found = findings.iter().find(|finding| finding.code == code);
        found.unwrap_or_else(|| panic!("no {code:?} for {:?}, but {findings:?}", self.deltas)).clone()
    }
}

#[track_caller]
pub fn assert_says(finding: &Finding, parts: &[&str]) {
    let said = format!("{} {}", finding.message, finding.advice);
    assert!(parts.iter().all(|part| said.contains(part)), "{parts:?} in: {said}");
}
