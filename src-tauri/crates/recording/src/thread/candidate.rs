//! What is remembered of an exchange, so that a later request can be linked to it.

use blockstop_wire::Json;
use blockstop_wire::cache::{CachePrefix, CachedRequest, PrefixChange};
use blockstop_wire::event::{StopKind, Usage};
use blockstop_wire::input::Verdict;
use blockstop_wire::read_request::SentRequest;
use blockstop_wire::reply::{Call, Reply};
use blockstop_wire::request::{Digest, Role, SentBlock, SentContent};
use serde_json::Value;

use super::turns::ReplyMark;

/// This much of a text is enough to know it again.
const PROBE_BYTES: usize = 200;
const SHORTEST_TASK_BYTES: usize = 8;
const SHORTEST_SUMMARY_LINE_BYTES: usize = 24;
/// A longer input is a file, and no task.
const TASK_INPUT_BYTES: usize = 256 << 10;
const MOST_TASKS: usize = 32;
/// One of these stands in each agent's request for a summary.
const SUMMARY_WORDS: [&str; 4] = ["summar", "compact", "snapshot", "要約"];
const SEARCHED_BYTES: usize = 16 << 10;

/// A request, as later ones are compared with it.
pub struct RequestFacts {
    pub prefix: CachePrefix,
    pub system: Digest,
    /// Of all of `prefix.messages`.
    pub history: Digest,
    /// The id of the stored response that it goes on from.
    pub continues: Option<String>,
    /// The id of the stored conversation that it adds to.
    pub conversation: Option<String>,
    /// Its own messages, and those that the provider keeps.
    pub messages: usize,
    pub tools: usize,
    pub started_at: i64,
    pub summary: SummaryRequest,
    /// The serial of the exchange before it in its thread.
    pub previous: Option<usize>,
    /// The serial of the thread's last exchange that was answered, and how this request differs from that one's.
    pub cached: Option<(usize, Option<PrefixChange>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SummaryRequest {
    None,
    /// It asks the model for a summary of a history.
    Text,
    /// It asks the provider for one that only the provider can read.
    Sealed,
}

pub struct ReplyFacts {
    pub id: Option<String>,
    pub mark: Option<ReplyMark>,
    /// A client would have reason to send the request again.
    pub failed: bool,
    /// `None` if it counts no input, or adds up several passes over it.
    pub usage: Option<Usage>,
    pub tasks: Vec<Task>,
    /// Its last lines, if it may be a summary.
    pub summary_lines: Vec<String>,
}

/// A text in a call's input, which would be a subagent's prompt.
pub struct Task {
    pub start: String,
    pub bytes: usize,
}

pub struct Candidate<K> {
    pub key: K,
    /// What a sentence calls it.
    pub name: String,
    pub request: RequestFacts,
    /// `None` until something has arrived.
    pub reply: Option<ReplyFacts>,
    /// A later request has gone on from it.
    pub is_followed: bool,
    pub bytes: usize,
}

impl<K> Candidate<K> {
    pub fn as_cached(&self) -> Option<CachedRequest<'_>> {
        let RequestFacts { prefix, started_at, .. } = &self.request;
        Some(CachedRequest { name: &self.name, prefix, usage: self.reply.as_ref()?.usage?, started_at: *started_at })
    }
}

impl SummaryRequest {
    pub fn of(request: &SentRequest, path: &str) -> Self {
        if path.ends_with("/compact") {
            return Self::Sealed;
        }
        let last = request.history.messages.iter().rfind(|message| message.role != Role::Assistant);
        let texts = last.into_iter().flat_map(|message| &message.blocks).filter_map(SentBlock::text);
        let mut texts = texts.map(|text| text[..text.floor_char_boundary(SEARCHED_BYTES)].to_ascii_lowercase());
        if texts.any(|text| SUMMARY_WORDS.iter().any(|word| text.contains(word))) { Self::Text } else { Self::None }
    }

    /// Whether a later request holds the summary that `reply` gave.
    pub fn is_held_by(self, reply: &ReplyFacts, request: &SentRequest) -> bool {
        let blocks = request
            .history
            .messages
            .iter()
            .flat_map(|message| message.blocks.iter().map(move |block| (message.role, &block.content)));
        let system = request.history.system.iter().map(|block| (Role::System, &block.content));
        system.chain(blocks).any(|(role, content)| match (self, content) {
            (Self::Sealed, SentContent::Opaque { label, .. }) => label.starts_with("compaction"),
            (Self::Text, SentContent::Text(text)) => {
                role != Role::Assistant && reply.summary_lines.iter().any(|line| text.contains(line))
            }
            _ => false,
        })
    }
}

impl ReplyFacts {
    pub fn of(reply: &Reply, summary: SummaryRequest) -> Self {
        let has_server_calls = reply.calls().any(|(_, call)| call.server);
        let is_summary = summary == SummaryRequest::Text && reply.client_calls().next().is_none();
        let lines = reply.texts().filter(|_| is_summary).last().into_iter().flat_map(|(_, text)| text.lines().rev());
        let lines = lines.map(str::trim).filter(|line| line.len() >= SHORTEST_SUMMARY_LINE_BYTES);
        Self {
            id: reply.id.clone().filter(|id| !id.is_empty()),
            mark: ReplyMark::of(reply),
            failed: !reply.stop_kind().is_some_and(StopKind::is_whole)
                || reply.client_calls().any(|(_, call)| call.fault().is_some()),
            usage: Some(reply.usage).filter(|usage| usage.total_input() > Some(0) && !has_server_calls),
            tasks: reply.client_calls().flat_map(|(_, call)| Task::in_call(call)).take(MOST_TASKS).collect(),
            summary_lines: lines.take(3).map(probe).collect(),
        }
    }
}

impl Task {
    /// The longest text of each object in the input, and those in its lists, since a call may hand out several.
    fn in_call(call: &Call) -> Vec<Self> {
        let input = call.verdict.as_ref().and_then(Verdict::input).map(|input| input.json());
        let input: Option<Value> = input.filter(|input| input.text().len() <= TASK_INPUT_BYTES).and_then(Json::read);
        let (mut tasks, mut pending) = (Vec::new(), Vec::from_iter(&input));
        while let Some(value) = pending.pop().filter(|_| tasks.len() < MOST_TASKS) {
            match value {
                Value::String(text) if text.trim().len() >= SHORTEST_TASK_BYTES => {
                    tasks.push(Self { start: probe(text.trim()), bytes: text.trim().len() });
                }
                Value::Array(items) => pending.extend(items.iter().rev()),
                Value::Object(members) => {
                    pending.extend(members.values().filter(|value| !value.is_string()));
                    pending.extend(
                        members
                            .values()
                            .max_by_key(|value| value.as_str().map(str::len))
                            .filter(|value| value.is_string()),
                    );
                }
                _ => {}
            }
        }
        tasks
    }
}

fn probe(text: &str) -> String {
    text[..text.floor_char_boundary(PROBE_BYTES)].to_owned()
}
