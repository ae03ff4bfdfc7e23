//! Context that an agent adds to the user's messages and to results, inside tags of its own.

use std::borrow::Cow;

/// Claude Code's and opencode's, Gemini CLI's, and Codex's.
const TAGS: [&str; 7] = [
    "system-reminder",
    "local-command-caveat",
    "session_context",
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "INSTRUCTIONS",
];
/// Codex puts this line above a project's instructions.
const INSTRUCTIONS_HEADING: &str = "# AGENTS.md instructions";

pub enum TextPart<'a> {
    /// It may be empty.
    Written(&'a str),
    /// What stands between its tags.
    Reminder(&'a str),
}

/// All of a text, in order.
pub fn split_reminders(text: &str) -> Vec<TextPart<'_>> {
    let (mut parts, mut rest, mut from) = (Vec::new(), text, 0);
    while let Some(start) = rest[from..].find('<').map(|at| from + at) {
        from = start + 1;
        // One in the middle of a line is being talked about.
        if !rest[..start].ends_with('\n') && start > 0 {
            continue;
        }
        let opened = |tag| Some((tag, rest[from..].strip_prefix(tag)?.strip_prefix('>')?));
        let Some((tag, opened)) = TAGS.into_iter().find_map(opened) else { continue };
        let Some((inside, after)) = opened.split_once(&format!("</{tag}>")) else { break };
        parts.extend([TextPart::Written(&rest[..start]), TextPart::Reminder(inside)]);
        (rest, from) = (after, 0);
    }
    parts.push(TextPart::Written(rest));
    parts
}

/// What is left of a text without its reminders, and how many there were.
pub fn without_reminders(text: &str) -> (Cow<'_, str>, usize) {
    let below_heading = text.strip_prefix(INSTRUCTIONS_HEADING).and_then(|rest| rest.split_once('\n'));
    let parts = split_reminders(below_heading.map_or(text, |(_, below)| below));
    let reminders = parts.iter().filter(|part| matches!(part, TextPart::Reminder(_))).count();
    let written = parts.iter().map(|part| if let TextPart::Written(written) = part { *written } else { "" });
    (if reminders == 0 { text.into() } else { written.collect() }, reminders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closed_reminder_at_the_start_of_a_line_is_taken_out() {
        let text = "<system-reminder>a</system-reminder>\n直して <b>\n<session_context>\nb\n</session_context>";
        assert_eq!(without_reminders(text), ("\n直して <b>\n".into(), 2));
        for text in ["What is <system-reminder>x</system-reminder>?", "<system-reminder> never closed", "<", ""] {
            assert_eq!(without_reminders(text), (text.into(), 0));
        }
    }
}
