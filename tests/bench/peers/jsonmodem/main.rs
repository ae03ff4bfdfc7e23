//! Usage: jsonmodem-peer STREAM. Feeds each fragment of an Anthropic stream to `jsonmodem`, and takes what it has parsed.

use eventsource_stream::Eventsource;
use futures_util::{FutureExt, StreamExt, stream};
use serde::Deserialize;

#[derive(Deserialize)]
struct Data {
    #[serde(default)]
    delta: Delta,
}

#[derive(Default, Deserialize)]
struct Delta {
    #[serde(default)]
    partial_json: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("no stream is named")?;
    let text = std::fs::read_to_string(path)?;
    // The event parser is fastest with one event at a time.
    let mut events = stream::iter(text.split_inclusive("\n\n")).map(Ok::<_, !>).eventsource();
    let mut input = jsonmodem::StreamingParser::new(jsonmodem::ParserOptions::default());
    while let Some(Some(event)) = events.next().now_or_never() {
        let Data { delta } = serde_json::from_str(&event?.data)?;
        input.feed(&delta.partial_json);
        for parsed in &mut input {
            std::hint::black_box(parsed.map_err(|error| error.to_string())?);
        }
    }
    Ok(())
}
