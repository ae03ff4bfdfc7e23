//! What each parser has to keep to on any input, besides not panicking.

#[path = "../src-tauri/crates/cli/src/report"]
mod report {
    pub mod json;
    pub mod response;
    mod styles;
}

use blockstop_recording::demo::file::Demo;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::import::files::read_responses;
use blockstop_recording::import::imported::Keep;
use blockstop_recording::summary::CaptureTally;
use blockstop_recording::untrusted::is_invisible;
use blockstop_view::demo_player::{DemoCommand, DemoPlayer};
use blockstop_view::markdown::{self, Formatted};
use blockstop_wire::frame::Framer;
use blockstop_wire::rewind::ReplySeeker;
use blockstop_wire::snapshot::{Characters, Snapshot};
use blockstop_wire::{Dialect, Pipeline};

use report::json::write_json;
use report::response::{write, write_exchange, write_tally};

pub fn check(parser: &str, bytes: &[u8]) {
    match parser {
        "framing" => framing(bytes),
        "snapshot" => snapshot(&String::from_utf8_lossy(bytes)),
        "import" => reports(bytes, Keep::Recordings),
        "markdown" => markdown(&String::from_utf8_lossy(bytes)),
        "blockstop" => blockstop(bytes),
        dialect => events(dialect.parse().unwrap(), &String::from_utf8_lossy(bytes)),
    }
}

/// The line guard and the other containers find the same frames however the bytes are split.
fn framing(bytes: &[u8]) {
    let frames = |size: usize| {
        let (mut framer, mut frames) = (Framer::default(), Vec::new());
        let _ = bytes.chunks(size).try_for_each(|chunk| {
            framer.push(chunk, &mut |frame| {
                frames.push((frame.name.map(str::to_owned), frame.data.to_owned(), frame.span.clone()))
            })
        });
        frames
    };
    assert_eq!(frames(usize::MAX), frames(1 + bytes.len() % 7));
}

/// It is the same in two parts as in one, and never calls faulty what `serde_json` accepts.
fn snapshot(text: &str) {
    let (whole, mut parts) = (Snapshot::of(text), Snapshot::of(&text[..text.floor_char_boundary(text.len() / 2)]));
    parts.advance(text);
    assert_eq!(whole, parts);
    match serde_json::from_str::<serde_json::Value>(text) {
        Ok(_) => assert!(whole.is_complete() || whole.error().is_some_and(|error| error.problem.contains("deep"))),
        Err(why) => assert!(!whole.is_complete() || why.to_string().contains("out of range")),
    }
    whole.open_path(text);
    whole.find(text, "a");
    for (position, row) in whole.rows().iter().enumerate().take(50) {
        Characters::of(text, row.key()).count();
        whole.path_of(text, position);
    }
}

/// Each line is an event, framed soundly so that checksums hide nothing. Every call ends with a verdict, and only one
/// JSON object, or a freeform call's text, is ever valid.
fn events(dialect: Dialect, lines: &str) {
    let mut pipeline = Pipeline::rewindable();
    (1..).zip(lines.lines()).for_each(|(micros, line)| pipeline.push(&(dialect.api().framed)(line), micros));
    pipeline.finish();
    blockstop_wire::reply::mistakes(pipeline.reply());
    for (_, call) in pipeline.reply().calls() {
        if let Some(input) = call.verdict.as_ref().unwrap().input() {
            let value: serde_json::Value = serde_json::from_str(input.json().text()).unwrap();
            assert!(value.is_object() || value.is_string() && call.is_freeform());
        }
    }
    ReplySeeker::default().seek(pipeline.recorded_events().unwrap(), pipeline.log().len() as u32 / 2);
    reports(&lines.lines().flat_map(dialect.api().framed).collect::<Vec<_>>(), Keep::Replies);
}

/// Whatever is read can be reported, for a person and as one line of JSON, with nothing in it that steers a terminal.
fn reports(bytes: &[u8], keep: Keep) {
    let mut tally = CaptureTally::default();
    let _ = read_responses(bytes, keep, &mut |imported| {
        let (mut human, mut json, summary) = (Vec::new(), Vec::new(), imported.summary_in("file"));
        write(&mut human, "file", &imported).unwrap();
        write_exchange(&mut human, ExchangeId::Stored(1), &summary, &imported.decoded.reply.findings).unwrap();
        write_json(&mut json, "file", &imported).unwrap();
        serde_json::from_slice::<serde::de::IgnoredAny>(&json).unwrap();
        let is_raw = |char: char| is_invisible(char) && char != '\t';
        assert!(!String::from_utf8(json).unwrap().trim_end().contains(is_raw));
        // The report's own colours begin with an escape.
        assert!(!String::from_utf8(human).unwrap().contains(|char| is_raw(char) && !matches!(char, '\n' | '\x1b')));
        tally.add(&summary);
        true
    });
    write_tally(&mut Vec::new(), &tally).unwrap();
}

/// A text ends as the same blocks whether it has streamed or not, and can be exported.
fn markdown(text: &str) {
    let (mut streamed, mut stored) = (Formatted::default(), Formatted::default());
    for eighth in 1..=8 {
        streamed.advance(&text[..text.floor_char_boundary(text.len() * eighth / 8)], true);
    }
    streamed.advance(text, false);
    stored.advance(text, false);
    assert_eq!(streamed, stored);
    markdown::read(&markdown::self_contained(text));
}

/// Whatever opens as a demo can be played, cut and wound back, and is written as a file that opens again.
fn blockstop(bytes: &[u8]) {
    let Ok(demo) = Demo::read(bytes) else { return };
    let mut written = Vec::new();
    demo.write(&mut written).unwrap();
    let mut player = DemoPlayer::new(Demo::read(written.as_slice()).unwrap());
    for command in [
        DemoCommand::Next,
        DemoCommand::Tick(u64::MAX),
        DemoCommand::Step(3),
        DemoCommand::Cut,
        DemoCommand::Next,
        DemoCommand::Back,
        DemoCommand::Step(1000),
        DemoCommand::Cut,
    ] {
        player.command(command);
        player.view();
    }
    player.history();
    player.rehearse();
}
