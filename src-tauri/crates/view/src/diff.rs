//! Unified diffs: from one request to the next, and from a file to what a call would write.

use std::path::Path;
use std::time::{Duration, Instant};

use blockstop_recording::recording::RequestHead;
use blockstop_wire::snapshot::{Row, RowKind, Snapshot};
use similar::{ChangeTag, DiffOp, group_diff_ops};

use crate::diff_steps::diff_steps;

/// After this the diff is still right, but may not be the shortest.
pub(crate) const PATIENCE: Duration = Duration::from_millis(500);

pub const NO_EARLIER_REQUEST: &str = "@ No request came before this one.";
pub const NO_WAITING_WRITE: &str = "@ This call is not waiting to change a file.";

/// Both requests are given as their [`outline`].
pub fn request_changes(earlier_name: &str, before: &str, after: &str) -> String {
    if before == after {
        return format!("@ It is the same as {earlier_name}.");
    }
    unified(&format!("Since {earlier_name}"), before, after)
}

/// `before` is `None` if what the file holds cannot be shown.
pub fn file_changes(path: &Path, before: Option<&str>, after: &str) -> String {
    let name = path.display().to_string().replace('\n', "\\n");
    match before {
        Some("") => unified(&format!("{name} is new or empty"), "", after),
        Some(before) if before == after => format!("@ {name} has this content already"),
        Some(before) => unified(&format!("{name} is replaced"), before, after),
        None => unified(&format!("{name} is replaced whole, and what it holds now cannot be shown"), "", after),
    }
}

fn unified(title: &str, before: &str, after: &str) -> String {
    // Split only at LF, as the view does, so that no other break can hide a line's sign.
    let [before, after] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut text = format!("@ {title}\n");
    for (at, hunk) in changed_lines(&before, &after, 3).into_iter().enumerate() {
        text += if at > 0 { "@ …\n" } else { "" };
        for (sign, line) in hunk {
            text.extend([sign, ' ']);
            text.extend([line, if line.ends_with('\n') { "" } else { "\n@ No line break at the end\n" }]);
        }
    }
    text
}

/// Each run of changes with `context` lines around it, and each line with its sign: `+`, `-` or a space.
pub(crate) fn changed_lines<'a>(before: &[&'a str], after: &[&'a str], context: usize) -> Vec<Vec<(char, &'a str)>> {
    let diff = diff_steps(before, after, Instant::now() + PATIENCE);
    let signed = |op: &DiffOp| {
        let changes = op.iter_changes(before, after).map(|change| match change.tag() {
            ChangeTag::Equal => (' ', change.value()),
            ChangeTag::Insert => ('+', change.value()),
            ChangeTag::Delete => ('-', change.value()),
        });
        changes.collect::<Vec<_>>()
    };
    group_diff_ops(diff, context).iter().map(|hunk| hunk.iter().flat_map(signed).collect()).collect()
}

/// JSON with one value on each line, and every key and number as it was spelt. Anything else is left as it is.
pub(crate) fn indented(json: &str) -> String {
    let snapshot = Snapshot::of(json);
    if !snapshot.is_complete() || snapshot.error().is_some() {
        return json.to_owned();
    }
    let (mut text, mut previous) = (String::new(), None::<&Row>);
    for row in snapshot.rows() {
        let closes = matches!(row.kind, RowKind::ObjectEnd | RowKind::ArrayEnd);
        match previous.map(Row::is_container) {
            None => {}
            Some(true) if closes => {}
            Some(opens) => {
                text.extend([if opens || closes { "\n" } else { ",\n" }, &"  ".repeat(row.depth.into())]);
            }
        }
        text.extend([&json[row.key()], if row.key().is_empty() { "" } else { ": " }, &json[row.value()]]);
        previous = Some(row);
    }
    text
}

/// One value on each line and no commas, so that adding to a list changes nothing before it.
pub fn outline(sent: &RequestHead, body: &str) -> String {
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
