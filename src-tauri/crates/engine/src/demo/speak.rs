//! Turns a script into Anthropic events, at a pace that a person can follow.

use std::time::Duration;

use serde_json::{Value, json};

pub struct Script {
    pub lines: Vec<Line>,
    /// Loses the connection halfway through the input.
    pub drops: bool,
}

pub enum Line {
    Thinking(String),
    Text(String),
    /// Several are written at once, with their fragments interleaved.
    Calls(Vec<(String, Value)>),
}

pub struct Beat {
    pub pause: Duration,
    /// `None` breaks the connection.
    pub event: Option<String>,
}

#[derive(Default)]
struct Beats {
    beats: Vec<Beat>,
    blocks: usize,
}

/// Token counts are rough: a quarter of the request's bytes, and one for each event.
pub fn perform(script: &Script, request_bytes: usize) -> Vec<Beat> {
    let mut out = Beats::default();
    let usage = json!({ "input_tokens": request_bytes / 4, "output_tokens": 0 });
    let message = json!({ "id": id("msg"), "type": "message", "role": "assistant", "model": "scripted-demo", "content": [], "usage": usage });
    out.say(150, json!({ "type": "message_start", "message": message }));
    let mut reason = "end_turn";
    for line in &script.lines {
        match line {
            Line::Thinking(text) => {
                let index = out.open(json!({ "type": "thinking", "thinking": "", "signature": "" }));
                text.split_inclusive(' ')
                    .for_each(|word| out.delta(20, index, json!({ "type": "thinking_delta", "thinking": word })));
                out.delta(0, index, json!({ "type": "signature_delta", "signature": "scripted" }));
                out.close(0, index);
            }
            Line::Text(text) => {
                let index = out.open(json!({ "type": "text", "text": "" }));
                text.split_inclusive(' ')
                    .for_each(|word| out.delta(18, index, json!({ "type": "text_delta", "text": word })));
                out.close(0, index);
            }
            Line::Calls(calls) if script.drops => {
                out.calls(calls, 0.6);
                out.beats.push(Beat { pause: Duration::from_millis(900), event: None });
                return out.beats;
            }
            Line::Calls(calls) => {
                out.calls(calls, 1.0).into_iter().for_each(|index| out.close(200, index));
                reason = "tool_use";
            }
        }
    }
    let usage = json!({ "output_tokens": out.beats.len() });
    let linger = if reason == "tool_use" { 700 } else { 0 };
    out.say(linger, json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }));
    out.say(0, json!({ "type": "message_stop" }));
    out.beats
}

impl Beats {
    fn say(&mut self, millis: u64, event: Value) {
        let event = format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
        self.beats.push(Beat { pause: Duration::from_millis(millis), event: Some(event) });
    }

    fn open(&mut self, block: Value) -> usize {
        self.say(60, json!({ "type": "content_block_start", "index": self.blocks, "content_block": block }));
        self.blocks += 1;
        self.blocks - 1
    }

    fn delta(&mut self, millis: u64, index: usize, delta: Value) {
        self.say(millis, json!({ "type": "content_block_delta", "index": index, "delta": delta }));
    }

    fn close(&mut self, millis: u64, index: usize) {
        self.say(millis, json!({ "type": "content_block_stop", "index": index }));
    }

    /// Opens the calls and writes that share of their inputs. Returns their indexes.
    fn calls(&mut self, calls: &[(String, Value)], share: f64) -> Vec<usize> {
        let open = |(name, input): &(String, Value)| {
            (self.open(json!({ "type": "tool_use", "id": id("toolu"), "name": name, "input": {} })), fragments(input))
        };
        let opened: Vec<_> = calls.iter().map(open).collect();
        let longest = opened.iter().map(|(_, fragments)| fragments.len()).max().unwrap_or(0);
        let pause = (4000 / longest.max(1) as u64).clamp(25, 170);
        for at in 0..(longest as f64 * share) as usize {
            for (index, fragment) in opened.iter().filter_map(|(index, fragments)| Some((*index, fragments.get(at)?))) {
                self.delta(pause, index, json!({ "type": "input_json_delta", "partial_json": fragment }));
            }
        }
        opened.into_iter().map(|(index, _)| index).collect()
    }
}

/// Uneven pieces that split keys and values, as a model's do.
fn fragments(input: &Value) -> Vec<String> {
    let members = input.as_object().into_iter().flatten().map(|(key, value)| format!("\"{key}\": {value}"));
    let text = format!("{{{}}}", members.collect::<Vec<_>>().join(", "));
    let mut chars = text.chars();
    let pieces = [4, 5, 3, 6, 4, 7].into_iter().cycle().map(|size| chars.by_ref().take(size).collect::<String>());
    pieces.take_while(|piece| !piece.is_empty()).collect()
}

fn id(prefix: &str) -> String {
    format!("{prefix}_demo_{:08x}", fastrand::u32(..))
}
