//! What the chat says about an exchange that did not simply succeed: what happened, what that did to
//! the user's data, and (through its kind) what can be done next. Stored beside history, never sent.

use blockstop_wire::adaptation::{Adaptation, Feature};
use blockstop_wire::dialect::Rejection;
use blockstop_wire::finding::Code;
use blockstop_wire::reply::Reply;
use blockstop_wire::request::LeftOutFile;
use blockstop_wire::words::{count, excerpt, sentence};
use serde::{Deserialize, Serialize};

/// How many characters of a server's words are shown.
pub const QUOTED: usize = 600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub title: String,
    pub detail: String,
    /// Whether the reply has text that could be kept.
    pub has_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// A drop, a stall, a provider error or a crash.
    Failed,
    /// The key, the URL or the model looks wrong.
    Misconfigured,
    /// The server rejected a part of the request, and the request went out again without it.
    Adjusted,
    Stopped,
    TokenLimit,
    ContextLimit,
    /// A limit that a repetition used up, so that neither a higher one nor going on can help.
    Runaway,
    /// A refusal, a filter, or another stop reason that voids the reply.
    Declined,
    /// The reply was saved, but the turn went no further.
    Halted,
    /// The reply was saved, but a call that it holds as text was not run.
    CallAsText,
}

impl NoticeKind {
    /// Whether the reply's plain text goes into history unasked.
    pub fn keeps_text(self) -> bool {
        matches!(self, Self::Stopped | Self::TokenLimit | Self::ContextLimit | Self::Runaway)
    }

    /// Whether the reply was whole, and went into history as it was.
    pub fn keeps_reply(self) -> bool {
        matches!(self, Self::Halted | Self::CallAsText)
    }
}

impl Notice {
    pub fn halted(title: &str, detail: &str) -> Self {
        Self { kind: NoticeKind::Halted, title: title.into(), detail: detail.into(), has_text: false }
    }

    /// For a whole reply. `None` unless it holds a call as text.
    pub fn call_as_text(number: usize, reply: &Reply) -> Option<Self> {
        let finding = reply.findings.iter().find(|finding| finding.code == Code::CallAsText)?;
        Some(Self {
            kind: NoticeKind::CallAsText,
            title: format!("Request {number} got a call as text, which was not run"),
            detail: format!("{} {}", finding.message, finding.advice),
            has_text: false,
        })
    }

    /// For an exchange whose request goes out again with `adaptation`.
    pub fn adapted(number: usize, service: &str, rejection: &Rejection, adaptation: &Adaptation) -> Self {
        let said = sentence(&excerpt(&rejection.message, QUOTED));
        let detail = format!("{service} said: “{said}” It was sent again {}.", describe_adaptation(adaptation));
        Self { kind: NoticeKind::Adjusted, title: format!("Request {number} was rejected"), detail, has_text: false }
    }

    /// The same, once the server has taken the adapted request.
    pub fn learned(&self) -> Self {
        Self { detail: format!("{} This chat goes on that way.", self.detail), ..self.clone() }
    }

    /// `None` for no files.
    pub fn left_out(files: &[&LeftOutFile], service: &str) -> Option<Self> {
        let groups = files.chunk_by(|a, b| a.limit == b.limit).map(|group| {
            let names: Vec<_> = group.iter().map(|file| file.name.as_str()).collect();
            format!("{service} takes {}, so the model is no longer sent {}.", group[0].limit, names.join(", "))
        });
        (!files.is_empty()).then(|| Self {
            kind: NoticeKind::Adjusted,
            title: format!("{} left out", count(files.len(), "file")),
            detail: groups.collect::<Vec<_>>().join(" "),
            has_text: false,
        })
    }

    pub fn interrupted() -> Self {
        Self::halted("This turn was interrupted", "What had finished is saved. No call will be run again on its own.")
    }
}

/// To follow "It was sent again".
pub fn describe_adaptation(adaptation: &Adaptation) -> String {
    let without = match adaptation {
        Adaptation::MaxTokens(most) => return format!("with an output limit of {}", count(*most as usize, "token")),
        Adaptation::WithoutTool(name) => &format!("the tool {name}"),
        Adaptation::WithoutFiles(files) => &files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", "),
        Adaptation::Without(extra) => match extra {
            Feature::Tools => "tools",
            Feature::Images => "images",
            Feature::Pdfs => "PDFs",
            Feature::OutputLimit => "an output limit",
            Feature::OldLimitName => return "with max_completion_tokens in place of max_tokens".into(),
            Feature::EagerInput => "eager input streaming, so inputs may arrive in bursts",
            Feature::ForcedChoice => "a forced tool choice",
            Feature::Cache => "prompt caching",
            Feature::Effort => "a thinking effort",
            Feature::Temperature => "a temperature",
            Feature::Usage => "asking for token counts",
            Feature::Thinking => "asking for thinking",
            Feature::Reasoning => "the earlier thinking",
            Feature::ClaudeProfile => "the options that only Claude takes",
        },
    };
    format!("without {without}")
}
