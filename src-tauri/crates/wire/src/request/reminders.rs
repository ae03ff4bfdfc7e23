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

/// What is left of a text without its reminders, and how many there were.
pub fn without_reminders(text: &str) -> (Cow<'_, str>, usize) {
    let mut rest = text;
    if text.starts_with(INSTRUCTIONS_HEADING) {
        rest = text.split_once('\n').map_or(text, |(_, below)| below);
    }
    let (mut kept, mut reminders, mut from) = (String::new(), 0, 0);
    while let Some(start) = rest[from..].find('<').map(|at| from + at) {
        from = start + 1;
        // One in the middle of a line is being talked about.
        if !rest[..start].ends_with('\n') && start > 0 {
            continue;
        }
        let opens = |tag: &&str| rest[from..].strip_prefix(*tag).is_some_and(|after| after.starts_with('>'));
        let Some(closing) = TAGS.into_iter().find(opens).map(|tag| format!("</{tag}>")) else { continue };
        let Some(length) = rest[start..].find(&closing) else { break };
        kept.push_str(&rest[..start]);
        (rest, from) = (&rest[start + length + closing.len()..], 0);
        reminders += 1;
    }
    (if reminders == 0 { text.into() } else { (kept + rest).into() }, reminders)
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
