//! Turns a scripted reply into a provider's events, at a pace that a person can follow.

use std::time::Duration;

use blockstop_wire::Dialect;
use blockstop_wire::event::{BlockIndex, BlockStart, Event, Stop, StopKind, Terminator, Usage};
use blockstop_wire::json::Fields;

use super::script::{ScriptCall, ScriptEnding, ScriptInput, ScriptReply, ScriptTokens};
use crate::demo_model::DEMO_MODEL;

#[derive(Default)]
struct Speaker {
    events: Vec<(Duration, Event<'static>)>,
    blocks: BlockIndex,
}

/// Each frame with the pause before it.
pub fn speak(reply: &ScriptReply, dialect: Dialect, input_tokens: usize) -> Vec<(Duration, Vec<u8>)> {
    let mut writer = dialect.reply_writer();
    let mut frames = Vec::new();
    for (mut pause, event) in events_of(reply, input_tokens) {
        frames.extend(writer.write(&event).into_iter().map(|frame| (std::mem::take(&mut pause), frame)));
    }
    frames
}

/// Each with the pause before it. Unless the script gives them, token counts are rough:
/// `input_tokens` for the request, and one for each event.
pub fn events_of(reply: &ScriptReply, input_tokens: usize) -> Vec<(Duration, Event<'static>)> {
    let mut out = Speaker::default();
    let usage = match reply.tokens {
        Some(ScriptTokens { input, cache_read, cache_write }) => Usage {
            input: Some(input.into()),
            cache_read: Some(cache_read.into()),
            cache_write: Some(cache_write.into()),
            ..Usage::default()
        },
        None => Usage { input: Some(input_tokens as u64), ..Usage::default() },
    };
    out.say(0, Event::Usage(usage));
    out.say(150, Event::Start { id: Some(id("msg")), model: Some(DEMO_MODEL.into()) });
    if !reply.think.is_empty() {
        let index = out.open(BlockStart::Thinking);
        for word in reply.think.split_inclusive(' ') {
            out.say(20, Event::Thinking { index, piece: word.to_owned().into() });
        }
        out.say(0, Event::Signature { index, signature: "scripted".into() });
        out.close(index);
    }
    if !reply.say.is_empty() {
        let index = out.open(BlockStart::Text);
        for word in reply.say.split_inclusive(' ') {
            out.say(24, Event::Text { index, piece: word.to_owned().into() });
        }
        out.close(index);
    }
    let calls = out.calls(&reply.calls);
    let kind = match reply.ends {
        ScriptEnding::Dropped => return out.events,
        ScriptEnding::OutOfTokens => StopKind::TokenLimit,
        ScriptEnding::Normally if calls.is_empty() => StopKind::Answered,
        ScriptEnding::Normally => StopKind::Calls,
    };
    let linger = if calls.is_empty() { 0 } else { 700 };
    for index in calls {
        out.say(200, Event::Close { index, incomplete: kind == StopKind::TokenLimit });
    }
    out.say(0, Event::Usage(Usage { output: Some(out.events.len() as u64 - 1), ..Usage::default() }));
    // The dialect has its own word for each of these kinds.
    out.say(linger, Event::Stop(Stop { word: String::new(), kind, explanation: None }));
    out.say(0, Event::End(Terminator::LastEvent));
    out.events
}

impl Speaker {
    fn say(&mut self, millis: u64, event: Event<'static>) {
        self.events.push((Duration::from_millis(millis), event));
    }

    fn open(&mut self, kind: BlockStart) -> BlockIndex {
        let index = self.blocks;
        self.say(60, Event::Open { index, kind, fields: Fields::new() });
        self.blocks += 1;
        index
    }

    fn close(&mut self, index: BlockIndex) {
        self.say(0, Event::Close { index, incomplete: false });
    }

    /// Opens the calls and writes their inputs. Returns their indexes.
    fn calls(&mut self, calls: &[ScriptCall]) -> Vec<BlockIndex> {
        let open = |ScriptCall { name, input, .. }: &ScriptCall| {
            let start = BlockStart::Call { id: id("toolu"), name: name.clone(), server: false, input: None };
            (self.open(start), fragments(input))
        };
        let opened: Vec<_> = calls.iter().map(open).collect();
        let longest = opened.iter().map(|(_, fragments)| fragments.len()).max().unwrap_or(0);
        let pause = (2400 / longest.max(1) as u64).clamp(25, 800);
        for at in 0..longest {
            for (index, piece) in opened.iter().filter_map(|(index, fragments)| Some((*index, fragments.get(at)?))) {
                self.say(pause, Event::Fragment { index, piece: piece.clone().into() });
            }
        }
        opened.into_iter().map(|(index, _)| index).collect()
    }
}

/// A whole input goes in uneven pieces that split keys and values, as a model's do.
fn fragments(input: &ScriptInput) -> Vec<String> {
    let mut chars = match input {
        ScriptInput::Fragments(fragments) => return fragments.clone(),
        ScriptInput::Whole(text) => text.trim().chars(),
    };
    let pieces = [4, 5, 3, 6, 4, 7].into_iter().cycle().map(|size| chars.by_ref().take(size).collect::<String>());
    pieces.take_while(|piece| !piece.is_empty()).collect()
}

fn id(prefix: &str) -> String {
    format!("{prefix}_demo_{:08x}", fastrand::u32(..))
}
