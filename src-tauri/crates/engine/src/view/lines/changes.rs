//! What changed from one request to the next, as a unified diff of their trees.

use std::time::Duration;

use blockstop_wire::snapshot::Snapshot;
use similar::{ChangeTag, TextDiff};

use crate::recording::Sent;
use crate::{AttemptId, Engine, Result};

/// After this the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

impl Engine {
    pub(super) fn changes(&self, id: AttemptId) -> Result<String> {
        let Some(previous) = self.store.previous_of(id)? else {
            return Ok("@ No request came before this one.".into());
        };
        let outline = |id| Ok::<_, crate::Error>(outline(&self.store.sent(id)?, &self.store.request_body(id)?));
        let (name, before, after) = (self.store.name_of(previous)?, outline(previous)?, outline(id)?);
        if before == after {
            return Ok(format!("@ It is the same as the request of {name}."));
        }
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
        let mut text = format!("@ Since {name}\n");
        for (at, hunk) in diff.grouped_ops(3).iter().enumerate() {
            text += if at > 0 { "@ …\n" } else { "" };
            for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
                let sign = match change.tag() {
                    ChangeTag::Equal => "  ",
                    ChangeTag::Insert => "+ ",
                    ChangeTag::Delete => "- ",
                };
                text.extend([sign, change.value()]);
            }
        }
        Ok(text)
    }
}

/// One value on each line and no commas, so that adding to a list changes nothing before it.
fn outline(sent: &Sent, body: &str) -> String {
    let mut text = format!("{} {}\n", sent.method, sent.url);
    let lasting = sent.headers.iter().filter(|(name, _)| !matches!(name.as_str(), "content-length" | "x-amz-date"));
    text.extend(lasting.map(|(name, value)| format!("{name}: {value}\n")));
    let snapshot = Snapshot::of(body);
    for row in snapshot.rows() {
        let colon = if row.key().is_empty() { "" } else { ": " };
        text.extend([&"  ".repeat(row.depth.into()), &body[row.key()], colon, &body[row.value()], "\n"]);
    }
    text.extend(snapshot.error().and_then(|error| body.get(error.at..)).map(|rest| format!("{rest}\n")));
    text
}
