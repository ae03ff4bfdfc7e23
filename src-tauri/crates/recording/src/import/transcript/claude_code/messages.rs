//! Sorts lines into the messages that they are part of.
//!
//! Each block of a message has a line of its own. Results, and the lines of subagents, may come between them.

use std::collections::VecDeque;

use blockstop_wire::json::{Fields, member};
use blockstop_wire::{Dialect, Json, fields};

use super::open_message::{OpenMessage, is_own};
use crate::import::transcript::rebuilt::{Rebuild, RebuiltResponse, quoted_error};
use crate::import::transcript::threads::TranscriptThreads;
use crate::origin::FilePlace;

/// Past these, the oldest message is taken to be whole.
const OPEN_MESSAGES: usize = 64;
const OPEN_BYTES: usize = 8 << 20;
/// The model that it names in messages of its own.
const OWN_MODEL: &str = "<synthetic>";

#[derive(Default)]
pub struct ClaudeCode {
    /// In the order of their first lines, each with the agent that it was for.
    open: VecDeque<(String, OpenMessage)>,
    threads: TranscriptThreads,
}

impl Rebuild for ClaudeCode {
    fn take(&mut self, line: &Fields, place: FilePlace, done: &mut Vec<RebuiltResponse>) {
        match member(line, "type") {
            Some("assistant") => self.take_blocks(line, place),
            Some("stream_event") => self.take_event(line, place),
            Some("user") => self.take_user(line),
            Some("result") if let Some(message) = self.latest_for(line) => message.note_result(line),
            _ => return,
        }
        let bytes =
            |open: &VecDeque<(String, OpenMessage)>| open.iter().map(|(_, one)| one.response.bytes()).sum::<usize>();
        while self.open.len() > OPEN_MESSAGES || self.open.len() > 1 && bytes(&self.open) > OPEN_BYTES {
            done.extend(self.open.pop_front().map(|(_, oldest)| oldest.finish(false)));
        }
    }

    fn latest(&mut self) -> Option<&mut RebuiltResponse> {
        self.open.back_mut().map(|(_, message)| &mut message.response)
    }

    fn finish(&mut self, is_cut: bool, done: &mut Vec<RebuiltResponse>) {
        let last = self.open.pop_back();
        done.extend(self.open.drain(..).map(|(_, message)| message.finish(false)));
        done.extend(last.map(|(_, message)| message.finish(is_cut)));
    }
}

impl ClaudeCode {
    fn latest_for(&mut self, line: &Fields) -> Option<&mut OpenMessage> {
        let agent = agent_of(line);
        self.open.iter_mut().rfind(|(other, _)| *other == agent).map(|(_, message)| message)
    }

    fn begin(&mut self, agent: String, mut message: OpenMessage, has_failed: bool) {
        message.response.step = self.threads.next_response(&agent, has_failed);
        self.open.push_back((agent, message));
    }

    fn take_user(&mut self, line: &Fields) {
        if let Some(message) = self.latest_for(line) {
            message.note_user(line);
        }
        let content = member::<Fields>(line, "message").and_then(|mut message| message.swap_remove("content"));
        let (agent, Some(content)) = (agent_of(line), content) else { return };
        for block in content.read::<Vec<Fields>>().iter().flatten() {
            if let Some(id) = member(block, "tool_use_id") {
                let is_error = member(block, "is_error") == Some(true);
                self.threads.result(&agent, id, block.get("content"), Some(is_error), line);
            }
        }
        if !is_own(line) {
            self.threads.prompt(&agent, &content);
        }
    }

    fn take_blocks(&mut self, line: &Fields, place: FilePlace) {
        let Some(message) = member::<Fields>(line, "message") else { return };
        let agent = agent_of(line);
        let is_error = ["isApiErrorMessage", "is_api_error_message"].iter().any(|key| member(line, key) == Some(true));
        if is_error || member(&message, "model") == Some(OWN_MODEL) {
            if let Some(response) = failure(line, &message, is_error, place) {
                self.begin(agent, OpenMessage::whole(response), true);
            }
            return;
        }
        let id: String = member(&message, "id").unwrap_or_default();
        match self.open.iter_mut().rfind(|(other, open)| *other == agent && open.has_id(&id)) {
            Some((_, open)) if open.goes_on_in(line, &message) => open.add_blocks(line, &message, place),
            _ => self.begin(agent.clone(), OpenMessage::from_blocks(line, &message, place), false),
        }
        for id in member::<Vec<Fields>>(&message, "content").iter().flatten().filter_map(|block| member(block, "id")) {
            self.threads.call(&agent, id, line);
        }
    }

    fn take_event(&mut self, line: &Fields, place: FilePlace) {
        let Some(event) = member::<Fields>(line, "event") else { return };
        if member(&event, "type") == Some("message_start") {
            self.begin(agent_of(line), OpenMessage::from_start(line, &event, place), false);
        } else if let Some(message) = self.latest_for(line).filter(|message| message.is_streamed()) {
            message.add_event(&event, place);
        }
    }
}

/// Tells a subagent's lines from the others. It is empty for the main agent.
fn agent_of(line: &Fields) -> String {
    let named = member(line, "parent_tool_use_id").or_else(|| member(line, "agentId"));
    named.unwrap_or_else(|| if member(line, "isSidechain") == Some(true) { "sidechain".into() } else { String::new() })
}

/// The failed request that a message of its own tells of. `None` if it tells of something else.
fn failure(line: &Fields, message: &Fields, is_error: bool, place: FilePlace) -> Option<RebuiltResponse> {
    let blocks: Vec<Fields> = member(message, "content")?;
    let words: String = member(blocks.first()?, "text")?;
    let said = words.strip_prefix("API Error").map(|said| said.trim_start_matches([':', ' ', '(']));
    // These two follow a reply whose own stop reason has said as much.
    let repeats_stop = words.contains("output token maximum") || member(message, "stop_reason") == Some("refusal");
    if repeats_stop && said.and_then(status_in).is_none()
        || !(is_error || said.is_some() || member::<&str>(line, "error").is_some())
    {
        return None;
    }
    let either = |keys: [&str; 2]| keys.into_iter().find_map(|key| line.get(key));
    let status = either(["apiErrorStatus", "api_error_status"]).and_then(Json::read).or(said.and_then(status_in));
    let error = quoted_error(&words).unwrap_or_else(|| {
        let details: Fields = either(["apiErrorParams", "api_error_params"]).and_then(Json::read).unwrap_or_default();
        let said = said.unwrap_or(&words);
        let said = status_in(said).map_or(said, |_| said[3..].trim_start());
        let message = member(&details, "server_message").unwrap_or(said.to_owned());
        Json::of(&fields! { "type": either(["apiErrorType", "api_error_type"]), "message": message })
    });
    let body = fields! { "type": "error", "error": error };
    Some(RebuiltResponse::failed(Dialect::Anthropic, line, place, status, &body))
}

fn status_in(words: &str) -> Option<u16> {
    words.split(' ').next().filter(|word| word.len() == 3)?.parse().ok()
}
