//! `blockstop list`.

use std::io::{self, Write};

use blockstop_engine::Engine;
use blockstop_engine::saved::capture::Capture;
use blockstop_engine::saved::conversation::ConversationOverview;
use blockstop_recording::untrusted::{PrintableJson, printable};
use blockstop_wire::words::{count, excerpt};
use chrono::{DateTime, Local, SecondsFormat};
use serde_json::{Value, json};

use crate::exit::{Exit, Outcome};
use crate::terminal::tell;

const NAME_CHARS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object for each, on a line of its own
    #[arg(long)]
    json: bool,
}

/// A line of a table. The name comes last, since its width on the screen is not known.
struct Row {
    id: i64,
    at: i64,
    size: String,
    states: Vec<String>,
    name: String,
}

pub fn run(args: &Args) -> Outcome {
    let engine = Engine::open_default()?;
    let (conversations, captures) = (engine.conversations.overviews()?, engine.captures.list()?);
    if args.json {
        let mut stdout = io::stdout().lock();
        let mut out = PrintableJson::buffered(&mut stdout);
        for line in conversations.iter().map(conversation_json).chain(captures.iter().map(capture_json)) {
            writeln!(out, "{line}")?;
        }
        out.flush()?;
    } else if conversations.is_empty() && captures.is_empty() {
        tell("There is no conversation or capture yet. `blockstop chat` starts one, and `blockstop tap` the other.");
    } else {
        let tables = [
            table("Conversations", conversations.iter().map(conversation_row).collect()),
            table("Captures", captures.iter().map(capture_row).collect()),
        ];
        io::stdout().write_all(tables.into_iter().flatten().collect::<Vec<_>>().join("\n").as_bytes())?;
    }
    Ok(Exit::Well)
}

fn conversation_json(conversation: &ConversationOverview) -> Value {
    let ConversationOverview { id, title, updated_at, messages, pinned, in_turn } = conversation;
    json!({
        "kind": "conversation", "id": id, "name": title, "date": utc(*updated_at),
        "messages": messages, "pinned": pinned, "running": in_turn,
    })
}

fn capture_json(capture: &Capture) -> Value {
    let Capture { id, name, created_at, requests, broken, running, upstream, .. } = capture;
    json!({
        "kind": "capture", "id": id, "name": name, "date": utc(*created_at),
        "requests": requests, "broken": broken, "running": running, "upstream": upstream,
    })
}

fn utc(millis: i64) -> Option<String> {
    DateTime::from_timestamp_millis(millis).map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true))
}

fn conversation_row(conversation: &ConversationOverview) -> Row {
    let mut states = Vec::new();
    if conversation.pinned {
        states.push("pinned".into());
    }
    if conversation.in_turn {
        states.push("running".into());
    }
    let size = count(conversation.messages as usize, "message");
    Row { id: conversation.id.0, at: conversation.updated_at, size, states, name: conversation.title.clone() }
}

fn capture_row(capture: &Capture) -> Row {
    let mut states = Vec::new();
    if capture.running {
        states.push("recording".into());
    }
    if capture.broken > 0 {
        states.push(format!("{} broken", capture.broken));
    }
    let size = count(capture.requests as usize, "request");
    Row { id: capture.id.0, at: capture.created_at, size, states, name: capture.name.clone() }
}

fn table(heading: &str, rows: Vec<Row>) -> Option<String> {
    let id_width = rows.iter().map(|row| row.id.to_string().len()).max()?;
    let abouts: Vec<_> = rows.iter().map(|row| [&[row.size.clone()][..], &row.states].concat().join(", ")).collect();
    let about_width = abouts.iter().map(String::len).max()?;
    let lines = rows.iter().zip(abouts).map(|(Row { id, at, name, .. }, about)| {
        let date = DateTime::from_timestamp_millis(*at).unwrap_or_default().with_timezone(&Local);
        let (date, name) = (date.format("%Y-%m-%d %H:%M"), printable(&excerpt(name, NAME_CHARS)));
        format!("  {id:>id_width$}  {date}  {about:about_width$}  {name}\n")
    });
    Some(format!("{heading}\n{}", lines.collect::<String>()))
}
