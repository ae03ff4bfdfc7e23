//! Codex's rollouts. They list the items of a conversation, and do not say where one response ends and the next begins.
//!
//! So a response is a run of the model's items, which ends at a result, a count of tokens or the end of a turn.

use blockstop_wire::json::{Fields, member};
use blockstop_wire::{Dialect, Json, fields};

use super::rebuilt::{Rebuild, RebuiltResponse, quoted_error};
use super::threads::{MAIN_AGENT, TranscriptThreads};
use crate::origin::FilePlace;

/// Past this a run is handed over, whatever follows.
const RESPONSE_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Codex {
    open: Option<OpenResponse>,
    model: Option<String>,
    /// For lines that have no time of their own.
    started: Fields,
    /// Some versions count a response's tokens before they list its items.
    early_usage: Option<Fields>,
    /// Counts are repeated whenever a rate limit changes, and then have the same total.
    last_total: Option<Json>,
    /// It has a record for each response, which the counts only repeat.
    has_usage_records: bool,
    /// An error may be told both as it happens and at the end of its turn.
    last_error: Option<String>,
    threads: TranscriptThreads,
}

struct OpenResponse {
    response: RebuiltResponse,
    items: Vec<Json>,
    usage: Option<Fields>,
    ends_in_reasoning: bool,
    /// The model's next item belongs to another. Its own count may still come.
    has_ended: bool,
}

impl Rebuild for Codex {
    fn take(&mut self, line: &Fields, place: FilePlace, done: &mut Vec<RebuiltResponse>) {
        let Some(payload) = line.get("payload") else {
            // The oldest form has the items themselves, under a head with a date.
            if line.contains_key("type") {
                return self.take_item(line, &Json::of(line), line, place, done);
            }
            return self.started.extend(line.get_key_value("timestamp").map(|(key, time)| (key.clone(), time.clone())));
        };
        let fields = || payload.read::<Fields>().unwrap_or_default();
        match member(line, "type") {
            Some("response_item") => self.take_item(&fields(), payload, line, place, done),
            Some("event_msg") => self.take_event(&fields(), line, place, done),
            Some("token_usage_record") => {
                self.has_usage_records = true;
                self.take_usage(member(&fields(), "usage").unwrap_or_default());
            }
            Some("turn_context" | "session_meta" | "compacted") => {
                self.close(done);
                self.early_usage = None;
                self.model = member(&fields(), "model").or(self.model.take());
            }
            _ => {}
        }
    }

    fn latest(&mut self) -> Option<&mut RebuiltResponse> {
        self.open.as_mut().map(|open| &mut open.response)
    }

    fn finish(&mut self, _is_cut: bool, done: &mut Vec<RebuiltResponse>) {
        self.close(done);
    }
}

impl Codex {
    fn take_item(
        &mut self,
        item: &Fields,
        json: &Json,
        line: &Fields,
        place: FilePlace,
        done: &mut Vec<RebuiltResponse>,
    ) {
        let kind = member(item, "type").unwrap_or("");
        let is_models = match kind {
            "message" => member(item, "role") == Some("assistant"),
            kind => kind == "reasoning" || kind.ends_with("_call"),
        };
        if !is_models {
            let is_result = kind.ends_with("_output") && member(item, "execution") != Some("server");
            if is_result || kind == "message" {
                self.open.iter_mut().for_each(|open| open.has_ended = true);
            }
            if is_result {
                self.threads.result(MAIN_AGENT, member(item, "call_id").unwrap_or(""), item.get("output"), None, line);
            } else if let Some(content) = item.get("content").filter(|_| member(item, "role") == Some("user")) {
                self.threads.prompt(MAIN_AGENT, content);
            }
            return;
        }
        if self.open.as_ref().is_some_and(|open| open.has_ended || open.response.bytes() > RESPONSE_BYTES) {
            self.close(done);
        }
        self.last_error = None;
        let open = self.open.get_or_insert_with(|| {
            let dated = if line.contains_key("timestamp") { line } else { &self.started };
            let mut response = RebuiltResponse::new(Dialect::OpenaiResponses, dated);
            response.step = self.threads.next_response(MAIN_AGENT, false);
            let created = response_of(self.model.as_deref(), "in_progress", &[]);
            response.write(place, &fields! { "type": "response.created", "response": created });
            OpenResponse {
                response,
                items: Vec::new(),
                usage: self.early_usage.take(),
                ends_in_reasoning: false,
                has_ended: false,
            }
        });
        for event in ["response.output_item.added", "response.output_item.done"] {
            open.response.write(place, &fields! { "type": event, "output_index": open.items.len(), "item": json });
        }
        open.ends_in_reasoning = kind == "reasoning";
        open.items.push(json.clone());
        if let Some(id) = member(item, "call_id") {
            self.threads.call(MAIN_AGENT, id, line);
        }
    }

    fn take_event(&mut self, event: &Fields, line: &Fields, place: FilePlace, done: &mut Vec<RebuiltResponse>) {
        let error = match member(event, "type") {
            Some("token_count") if !self.has_usage_records => {
                let info: Fields = member(event, "info").unwrap_or_else(|| event.clone());
                let total = info.get("total_token_usage").cloned();
                let usage = member(&info, "last_token_usage").unwrap_or(info);
                // After a compaction comes an estimate of the context, which counts no input.
                let is_count = member::<u64>(&usage, "input_tokens").is_some_and(|tokens| tokens > 0);
                if is_count && (total.is_none() || total != self.last_total) {
                    self.last_total = total;
                    self.take_usage(usage);
                }
                return;
            }
            Some("error") => member::<String>(event, "message"),
            Some("task_complete" | "turn_complete") => {
                member::<Fields>(event, "error").and_then(|error| member(&error, "message"))
            }
            Some("turn_aborted" | "task_started" | "turn_started" | "user_message") => {
                self.last_error = None;
                None
            }
            _ => return,
        };
        // Reasoning always leads to something, so a stream that failed after it had broken off.
        if error.is_some()
            && let Some(open) = self.open.take_if(|open| open.usage.is_none() && open.ends_in_reasoning)
        {
            done.push(open.response);
        }
        self.close(done);
        self.early_usage = None;
        if let Some(words) = error.filter(|words| self.last_error.as_ref() != Some(words)) {
            let status = words
                .split_once("status")
                .and_then(|(_, rest)| rest.trim_start_matches([':', ' ']).get(..3)?.parse().ok());
            let error = quoted_error(&words).unwrap_or_else(|| Json::of(&fields! { "message": words }));
            let body = fields! { "type": "error", "sequence_number": 0, "error": error };
            let mut response = RebuiltResponse::failed(Dialect::OpenaiResponses, line, place, status, &body);
            response.step = self.threads.next_response(MAIN_AGENT, true);
            done.push(response);
            self.last_error = Some(words);
        }
    }

    fn take_usage(&mut self, usage: Fields) {
        match self.open.as_mut().filter(|open| open.usage.is_none()) {
            Some(open) => (open.usage, open.has_ended) = (Some(usage), true),
            None if self.has_usage_records => {}
            None => {
                self.open.iter_mut().for_each(|open| open.has_ended = true);
                self.early_usage = Some(usage);
            }
        }
    }

    /// Each item was whole when it was saved, even in a turn that the user then broke off.
    fn close(&mut self, done: &mut Vec<RebuiltResponse>) {
        let Some(OpenResponse { mut response, items, usage, .. }) = self.open.take() else { return };
        let mut completed = response_of(self.model.as_deref(), "completed", &items);
        if let Some(usage) = usage {
            completed.extend(fields! { "usage": fields! {
                "input_tokens": usage.get("input_tokens"),
                "input_tokens_details": fields! { "cached_tokens": usage.get("cached_input_tokens") },
                "output_tokens": usage.get("output_tokens"),
            } });
        }
        response.append(&fields! { "type": "response.completed", "response": completed });
        done.push(response);
    }
}

fn response_of(model: Option<&str>, status: &str, output: &[Json]) -> Fields {
    fields! { "id": "", "object": "response", "model": model, "status": status, "output": output }
}
