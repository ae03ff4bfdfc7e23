//! Stands in for an agent on the Messages API, and for a provider that counts cached tokens.

use serde_json::{Value, json};

use super::client::{post, read};
use super::provider::{Answer, Provider};

#[derive(Clone)]
pub struct Thread {
    /// The request that it would send now.
    pub body: Value,
}

/// Requests with their answers, which can be written as a HAR file or sent through a tap.
#[derive(Default)]
pub struct AgentRun {
    exchanges: Vec<Exchange>,
    /// Since the start.
    pub seconds: u32,
    /// The tokens that the next reply reads from the cache, and writes to it.
    pub cache: (u64, u64),
}

struct Exchange {
    request: String,
    status: u16,
    response: String,
    seconds: u32,
}

impl Thread {
    pub fn new(system: &str, tools: &[&str], prompt: &str) -> Self {
        let schema = json!({
            "type": "object",
            "properties": { "path": { "type": "string" }, "all": { "type": "boolean", "default": false } },
        });
        let tools: Vec<_> = tools.iter().map(|name| json!({ "name": name, "input_schema": schema })).collect();
        let body = json!({
            "model": "claude-sonnet-4-6",
            "max_tokens": 1000,
            "cache_control": { "type": "ephemeral" },
            "tools": tools,
            "system": system,
            "messages": [{ "role": "user", "content": prompt }],
        });
        Self { body }
    }

    pub fn messages(&mut self) -> &mut Vec<Value> {
        self.body["messages"].as_array_mut().unwrap()
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.messages().push(json!({ "role": "user", "content": text }));
        self
    }

    /// For the last call.
    pub fn result(&mut self, text: &str, is_error: bool) -> &mut Self {
        let id = self.messages().last().unwrap()["content"][0]["id"].clone();
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error });
        self.messages().push(json!({ "role": "user", "content": [result] }));
        self
    }
}

impl AgentRun {
    pub fn says(&mut self, thread: &mut Thread, text: &str) {
        let delta = json!({ "type": "text_delta", "text": text });
        self.reply(thread, json!({ "type": "text", "text": "" }), delta, "end_turn");
        thread.messages().push(json!({ "role": "assistant", "content": text }));
    }

    pub fn calls(&mut self, thread: &mut Thread, name: &str, input: Value) {
        let id = format!("toolu_{:012}", self.exchanges.len());
        let mut call = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
        let delta = json!({ "type": "input_json_delta", "partial_json": input.to_string() });
        self.reply(thread, call.clone(), delta, "tool_use");
        call["input"] = input;
        thread.messages().push(json!({ "role": "assistant", "content": [call] }));
    }

    pub fn is_overloaded(&mut self, thread: &Thread) {
        let error = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
        self.add(thread, 529, error.to_string());
    }

    /// Each response takes a second, and the next request follows a second later.
    pub fn har(&self) -> String {
        let entry = |Exchange { request, status, response, seconds }: &Exchange| {
            let time = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
            json!({
                "startedDateTime": format!("2026-06-01T{time}Z"),
                "time": 1000,
                "request": { "method": "POST", "url": "http://127.0.0.1:9/v1/messages", "postData": { "text": request } },
                "response": { "status": status, "content": { "text": response } },
            })
        };
        let entries: Vec<_> = self.exchanges.iter().map(|exchange| entry(exchange).to_string()).collect();
        format!(r#"{{"log": {{"entries": [{}]}}}}"#, entries.join(","))
    }

    pub async fn send(&self, provider: &Provider, tap: &str) {
        provider.overlook_rules();
        for Exchange { request, status, response, .. } in &self.exchanges {
            let kind = if *status == 200 { "text/event-stream" } else { "application/json" };
            provider.will(Answer::http(*status, kind, response.as_str()));
            read(post(tap, request)).await;
        }
    }

    /// A main thread with all that is set apart from one.
    pub fn eventful() -> Self {
        let mut run = Self::default();
        run.says(&mut Thread::new("Name the chat.", &[], "Fix the sum"), "A sum");
        let opening = "<system-reminder>It is Monday.</system-reminder>\nFix the sum";
        let mut main = Thread::new("You mend code.", &["read", "agent", "write"], opening);
        run.cache = (0, 9000);
        run.calls(&mut main, "agent", json!({ "title": "Tests", "prompt": "Which tests cover 合計?" }));
        run.cache = (0, 0);
        let mut helper = Thread::new("You look things up.", &["read"], "Which tests cover 合計?");
        run.calls(&mut helper, "read", json!({ "path": "test.py" }));
        run.says(helper.result("assert add(1, 2) == 3", false), "One test.");
        run.is_overloaded(main.result("One test.", false));
        run.cache = (9000, 100);
        run.calls(&mut main, "read", json!({ "path": "sum.py" }));
        run.says(main.result("<b>No such file</b>", true), "It is **gone**.");
        run.says(main.clone().prompt("Suggest the next prompt."), "Look again");
        main.body["tools"].as_array_mut().unwrap().pop();
        run.cache = (0, 9200);
        run.says(main.prompt("Look again"), "Still gone.");
        run.cache = (9200, 100);
        let summary = "The file with the sum is missing, and was looked for twice.";
        run.says(main.prompt("Summarise the work so far."), &format!("<summary>\n{summary}\n</summary>"));
        main.messages().clear();
        run.cache = (0, 3000);
        run.says(main.prompt(&format!("So far: {summary}")), "Understood.");
        run
    }

    fn reply(&mut self, thread: &Thread, block: Value, delta: Value, stop: &str) {
        let (read, written) = self.cache;
        let usage =
            json!({ "input_tokens": 10, "cache_read_input_tokens": read, "cache_creation_input_tokens": written });
        let events = [
            json!({ "type": "message_start", "message": { "id": "msg", "model": thread.body["model"], "usage": usage } }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 50 } }),
            json!({ "type": "message_stop" }),
        ];
        let lines = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
        self.add(thread, 200, lines.concat());
    }

    fn add(&mut self, thread: &Thread, status: u16, response: String) {
        self.exchanges.push(Exchange { request: thread.body.to_string(), status, response, seconds: self.seconds });
        self.seconds += 2;
    }
}
