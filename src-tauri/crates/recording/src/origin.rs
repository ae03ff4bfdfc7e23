//! The form of the file that a recording was read from, and where its events lie in that file.
//!
//! An importer rewrites a log, a print or a cassette as a plain body. The marks lead from that body back to the file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileOrigin {
    pub form: Form,
    /// In the order of the body. Each holds from its own offset to the next one's.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// A body as it came, or a dump of its events.
    Stream,
    Har,
    /// Server-sent events that are not set apart by blank lines, or are by other lines too.
    SseLines,
    Log,
    PythonPrint,
    NodePrint,
    Vcrpy,
    GoVcr,
    RubyVcr,
    Httpmock,
    ClaudeCodeTranscript,
    CodexTranscript,
    Request,
}

/// Says that what starts at `offset` of the body stands at `place` of the file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub offset: u32,
    #[serde(flatten)]
    pub place: FilePlace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FilePlace {
    /// From 1.
    pub line: u32,
    /// In the file's text as UTF-8, with no byte-order mark.
    pub byte: u32,
}

impl FilePlace {
    /// Further along the same line.
    pub fn advanced(self, bytes: u32) -> Self {
        Self { byte: self.byte.saturating_add(bytes), ..self }
    }
}

impl FileOrigin {
    /// For a form whose positions are the body's own.
    pub fn unmarked(form: Form) -> Self {
        Self { form, marks: Vec::new() }
    }

    /// Where the event that starts at this offset of the body stands in the file.
    pub fn place(&self, offset: u32) -> Option<FilePlace> {
        let passed = self.marks.partition_point(|mark| mark.offset <= offset);
        self.marks.get(passed.saturating_sub(1)).map(|mark| mark.place)
    }
}

impl Form {
    /// To follow "Read as".
    pub fn name(self) -> &'static str {
        match self {
            Self::Stream => "a saved response",
            Self::Har => "a HAR file",
            Self::SseLines => "server-sent events, line by line",
            Self::Log => "a log",
            Self::PythonPrint => "what Python printed",
            Self::NodePrint => "what Node.js printed",
            Self::Vcrpy => "a vcrpy cassette",
            Self::GoVcr => "a go-vcr cassette",
            Self::RubyVcr => "a cassette of Ruby's VCR",
            Self::Httpmock => "an httpmock recording",
            Self::ClaudeCodeTranscript => "a Claude Code transcript",
            Self::CodexTranscript => "a Codex transcript",
            Self::Request => "a request alone",
        }
    }

    /// To follow "It cannot show".
    fn lacks(self) -> &'static str {
        match self {
            Self::Stream => "timing or the request",
            Self::Har | Self::Vcrpy | Self::GoVcr | Self::RubyVcr | Self::Httpmock => "timing",
            Self::SseLines => "timing, or how the server set them apart",
            Self::Log => "timing, or what was not logged",
            Self::PythonPrint | Self::NodePrint => "timing, or the bytes before the SDK parsed them",
            Self::ClaudeCodeTranscript | Self::CodexTranscript => "fragments, timing or the request",
            Self::Request => "what the provider answered",
        }
    }

    pub fn describe(self) -> String {
        format!("Read as {}, which cannot show {}.", self.name(), self.lacks())
    }
}
