//! Unified diffs: from one request to the next, and from a file to what a call would write.

use std::path::Path;
use std::time::Duration;

use blockstop_recording::recording::RequestHead;
use blockstop_wire::snapshot::Snapshot;
use similar::{ChangeTag, TextDiff};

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
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&before, &after);
    let mut text = format!("@ {title}\n");
    for (at, hunk) in diff.grouped_ops(3).iter().enumerate() {
        text += if at > 0 { "@ …\n" } else { "" };
        for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            let sign = match change.tag() {
                ChangeTag::Equal => "  ",
                ChangeTag::Insert => "+ ",
                ChangeTag::Delete => "- ",
            };
            text.extend([
                sign,
                change.value(),
                if change.value().ends_with('\n') { "" } else { "\n@ No line break at the end\n" },
            ]);
        }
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
