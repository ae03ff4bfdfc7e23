//! A transcript holds no requests, so its threads are made from its prompts and results.

use std::collections::HashMap;

use aws_smithy_types::date_time::{DateTime, Format};
use blockstop_wire::Json;
use blockstop_wire::json::{Fields, member};

use crate::thread::added::AddedMessages;
use crate::thread::link::{Link, ThreadStep};
use crate::thread::result::ResultExcerpt;

/// What names the agent that is no subagent.
pub const MAIN_AGENT: &str = "";
const MOST_AGENTS: usize = 1000;

#[derive(Default)]
pub struct TranscriptThreads {
    responses: usize,
    agents: HashMap<String, AgentThread>,
}

#[derive(Default)]
struct AgentThread {
    /// Its last response, by its position among the file's.
    last: Option<usize>,
    has_failed: bool,
    /// When each call that has no result yet was made.
    called_at: HashMap<String, i64>,
    added: AddedMessages,
}

impl TranscriptThreads {
    pub fn prompt(&mut self, agent: &str, content: &Json) {
        self.of(agent).added.add_prompt(&text_of(content));
    }

    pub fn call(&mut self, agent: &str, id: String, line: &Fields) {
        self.of(agent).called_at.extend(time_of(line).map(|time| (id, time)));
    }

    pub fn result(&mut self, agent: &str, id: &str, content: Option<&Json>, is_error: Option<bool>, line: &Fields) {
        let thread = self.of(agent);
        let took = thread.called_at.remove(id).zip(time_of(line)).map(|(from, to)| to.saturating_sub(from));
        let micros = took.and_then(|millis| u64::try_from(millis).ok()?.checked_mul(1000));
        thread
            .added
            .add_result(ResultExcerpt { micros, ..ResultExcerpt::new(id, &content.map_or_default(text_of), is_error) });
    }

    /// Must be called for each response, in the order in which they are handed over.
    pub fn next_response(&mut self, agent: &str, has_failed: bool) -> ThreadStep<usize> {
        let (position, main) = (self.responses, self.agents.get(MAIN_AGENT).and_then(|main| main.last));
        self.responses += 1;
        let thread = self.of(agent);
        let added = std::mem::take(&mut thread.added);
        let link = match (thread.last.replace(position), main) {
            (Some(last), _) if thread.has_failed && added == AddedMessages::default() => Link::Retries(last),
            (Some(last), _) => Link::Continues(last),
            (None, Some(main)) => Link::Subagent(main),
            (None, None) => Link::Starts { has_tools: true, is_first: position == 0 },
        };
        thread.has_failed = has_failed;
        thread.called_at.clear();
        ThreadStep { link, added, follows: Vec::new() }
    }

    fn of(&mut self, agent: &str) -> &mut AgentThread {
        if self.agents.len() > MOST_AGENTS {
            self.agents.retain(|other, _| other == MAIN_AGENT || other == agent);
        }
        self.agents.entry(agent.to_owned()).or_default()
    }
}

/// In milliseconds since 1970.
pub fn time_of(line: &Fields) -> Option<i64> {
    DateTime::from_str(member(line, "timestamp")?, Format::DateTimeWithOffset).ok()?.to_millis().ok()
}

/// Of a string, or of a list of blocks.
fn text_of(content: &Json) -> String {
    content.read().unwrap_or_else(|| {
        let blocks: Vec<Fields> = content.read().unwrap_or_default();
        blocks.iter().filter_map(|block| member::<String>(block, "text")).collect::<Vec<_>>().join("\n")
    })
}
