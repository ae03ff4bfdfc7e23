//! Scripts: demos as a person writes them, in TOML. `docs/demos.md` describes the format.

use std::collections::BTreeMap;

use blockstop_wire::history::ToolResult;
use serde::Deserialize;

use super::reel::Reel;
use super::{Cover, Demo, Take, speak};
use crate::attempt::Run;
use crate::recording::{Close, Head, Recording};

macro_rules! scripts {
    ($($name:literal)*) => { [$(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../demos/", $name, ".toml"))),*] };
}

pub const BUNDLED: [&str; 7] = scripts!("1-split-mid-key" "2-knowledge-base" "3-two-calls" "4-network-drop"
    "5-out-of-tokens" "6-invalid-json" "7-long-file");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    title: String,
    #[serde(default)]
    about: String,
    #[serde(default)]
    api: Voice,
    #[serde(rename = "reply")]
    pub replies: Vec<Reply>,
}

/// The dialects that a script can be spoken in.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Voice {
    #[default]
    Anthropic,
    BedrockConverse,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub prompt: Option<String>,
    pub think: String,
    pub say: String,
    /// Several are written at once, with their fragments interleaved.
    #[serde(rename = "call")]
    pub calls: Vec<Call>,
    pub ends: Ending,
    pub captions: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    #[default]
    Normally,
    Dropped,
    OutOfTokens,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub name: String,
    pub input: Input,
    pub result: Option<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub approval: bool,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a string, or a list of fragments")]
pub enum Input {
    Whole(String),
    Fragments(Vec<String>),
}

impl Call {
    pub fn new(name: &str, input: String) -> Self {
        Self { name: name.to_owned(), input: Input::Whole(input), result: None, error: None, approval: false }
    }
}

impl Script {
    pub fn read(text: &str) -> Result<Self, String> {
        if text.trim_start().starts_with('{') {
            return Err("it is JSON, but does not start with a whole .blockstop header".into());
        }
        toml::from_str(text).map_err(|fault| {
            let line =
                1 + text.bytes().take(fault.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
            format!("as a script, line {line}: {}", fault.message())
        })
    }

    pub fn performed(&self) -> Result<Demo, String> {
        let takes: Vec<_> = self.replies.iter().map(|reply| reply.performed(self.api)).collect();
        for (number, take) in (1..).zip(&takes) {
            let reel = Reel::new(take.clone(), number);
            let beats: Vec<_> = reel.steps.iter().filter_map(|step| Some(step.beat.as_ref()?.name.as_str())).collect();
            if let Some(stray) = take.captions.keys().find(|name| !beats.contains(&name.as_str())) {
                return Err(format!("reply {number} has no beat \"{stray}\"; its beats are {}", beats.join(", ")));
            }
        }
        let cover = Cover { title: self.title.clone(), about: self.about.clone(), scripted: true };
        if takes.is_empty() { Err("it has no reply".into()) } else { Ok(Demo { cover, takes }) }
    }
}

impl Reply {
    pub(super) fn performed(&self, voice: Voice) -> Take {
        let head = Some(Head::new(200, std::iter::empty(), 0));
        let close = match self.ends {
            Ending::Dropped => Close::Broken { cause: "end of file".into() },
            Ending::Normally | Ending::OutOfTokens => Close::Ended,
        };
        let mut recording = Recording::bare(head, close);
        let mut micros = 0;
        for (pause, event) in speak::perform(self, voice, 0) {
            micros += pause.as_micros() as u64;
            recording.push(&event, micros);
        }
        let run = |(block, call): (usize, &Call)| {
            let result = call.error.clone().map(ToolResult::error).or(call.result.clone().map(ToolResult::ok))?;
            Some((block, Run { approved: call.approval, early: !call.approval, ..Run::answered(result) }))
        };
        let first_call = [&self.think, &self.say].iter().filter(|text| !text.is_empty()).count();
        let runs = (first_call..).zip(&self.calls).filter_map(run).collect();
        Take { prompt: self.prompt.clone(), recording, runs, captions: self.captions.clone() }
    }
}
