//! Counts the calls of a whole chat or capture, without decoding a recording.

use blockstop_recording::call_run::CallOutcome;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::summary::CallState;
use blockstop_recording::tool_use::ToolUse;

use super::database::{Database, parsed};
use crate::error::Result;

const IN_CAPTURE: &str = "SELECT call.value FROM captured, json_each(summary, '$.calls') AS call
    WHERE capture = (SELECT capture FROM captured WHERE id = ?)";
const IN_CHAT: &str = "SELECT part.value ->> '$.content.call.name' AS name, runs.run -> '$.stage.done.outcome'
    FROM messages JOIN json_each(body, '$.assistant.parts') AS part
    LEFT JOIN runs ON runs.attempt = messages.attempt AND runs.block = part.value ->> 'block'
    WHERE conversation = (SELECT conversation FROM attempts WHERE id = ?) AND NOT by_user AND name NOT NULL";

/// Of the chat or the capture that this exchange is in.
pub(super) fn tool_use_around(database: &Database, id: ExchangeId) -> Result<ToolUse> {
    let mut tool_use = ToolUse::default();
    for (tool, state) in database.rows(IN_CAPTURE, [id.row()], |row| parsed::<(String, CallState)>(row, 0))? {
        tool_use.add(tool, state.is_broken());
    }
    let in_chat = database.rows(IN_CHAT, [id.row()], |row| Ok((row.get(0)?, parsed::<Option<CallOutcome>>(row, 1)?)));
    for (tool, outcome) in in_chat? {
        tool_use.add(tool, outcome.is_some_and(CallOutcome::is_malformed));
    }
    Ok(tool_use)
}
