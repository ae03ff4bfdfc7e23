//! Tells a transcript by the members of its first lines.

use blockstop_wire::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    ClaudeCode,
    Codex,
}

/// A file that starts with this many other objects is no transcript.
const LINES: usize = 4;

/// `start` may break off anywhere.
pub fn agent_of(start: &[u8]) -> Option<Agent> {
    let start = String::from_utf8_lossy(start);
    let mut offset = 0;
    let objects = start.split_inclusive('\n').filter_map(|line| {
        offset += line.len();
        (line.starts_with('{') || line.trim_start().starts_with("{\"")).then(|| &start[offset - line.len()..])
    });
    objects.take(LINES).find_map(|rest| agent_of_line(rest.trim_start()))
}

fn agent_of_line(text: &str) -> Option<Agent> {
    let snapshot = Snapshot::of(text);
    let members = || snapshot.rows().iter().filter(|row| row.depth == 1);
    let value = |key: &str| {
        let row = members().find(|row| text.get(row.key()).is_some_and(|other| other.trim_matches('"') == key))?;
        text.get(row.value())
    };
    let has = |key: &str| value(key).is_some();
    let is_claude_code = match value("type").unwrap_or_default().trim_matches('"') {
        "session_meta" | "turn_context" | "response_item" | "event_msg" | "compacted" if has("payload") => {
            return Some(Agent::Codex);
        }
        "" if has("record_type") => return Some(Agent::Codex),
        // The head of a rollout from before its lines had types.
        "" if has("id") && has("timestamp") && members().count() <= 5 && (has("instructions") || has("git")) => {
            return Some(Agent::Codex);
        }
        "assistant" | "user" => value("message") == Some("{"),
        "stream_event" => value("event") == Some("{"),
        "system" | "result" => has("subtype"),
        "summary" => has("summary"),
        "file-history-snapshot" => true,
        // It keeps adding kinds of line, and names them in kebab case.
        kind => kind.contains('-') && has("sessionId"),
    };
    let has_own_key = ["parentUuid", "isSidechain", "leafUuid", "parent_tool_use_id"].into_iter().any(has);
    (is_claude_code || has_own_key).then_some(Agent::ClaudeCode)
}
