//! One response of a log, as its events are gathered into a plain dump of them.

use blockstop_wire::event::FrameKind;
use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::probe::ProbedEvent;
use blockstop_wire::reply::Ending;
use blockstop_wire::words::{count, excerpt};
use blockstop_wire::{Dialect, Pipeline};

use super::prefix::Prefix;
use super::shapes::{LoggedJson, is_same_event};
use crate::origin::{FileOrigin, FilePlace, Form, Mark};
use crate::recording::make_room;

pub struct LoggedRequest {
    pub body: String,
    pub place: FilePlace,
    /// What its printer left out.
    pub gap: Option<ExchangeFinding>,
}

pub struct LoggedResponse {
    pub dialect: Dialect,
    pub pipeline: Pipeline,
    /// `None` if only the reply is wanted.
    pub body: Option<Vec<u8>>,
    pub bytes: usize,
    pub origin: FileOrigin,
    pub request: Option<LoggedRequest>,
    pub status: Option<u16>,
    class: Vec<u8>,
    /// Of its first event.
    pub prefix: Prefix,
    /// The id that its events name, and how many have.
    id: Option<(String, usize)>,
    last: (Vec<u8>, Prefix),
    is_streamed: bool,
    first_gap: Option<String>,
    gaps: usize,
}

impl LoggedResponse {
    pub fn new(logged: LoggedJson, event: &ProbedEvent, prefix: &[u8], keeps_body: bool) -> Self {
        let prefix = Prefix::of(prefix);
        Self {
            dialect: event.dialect,
            pipeline: Pipeline::default(),
            body: keeps_body.then(Vec::new),
            bytes: 0,
            origin: FileOrigin::unmarked(if logged.form == Form::Log { prefix.form() } else { logged.form }),
            request: None,
            status: prefix.status().filter(|_| event.kind == FrameKind::Error),
            class: logged.class.to_vec(),
            prefix,
            id: None,
            last: Default::default(),
            is_streamed: event.kind != FrameKind::WholeReply,
            first_gap: None,
            gaps: 0,
        }
    }

    pub fn id(&self) -> Option<&str> {
        self.id.as_ref().map(|(id, _)| id.as_str())
    }

    /// Some gateways give each chunk an id of its own.
    pub fn keeps_its_id(&self) -> bool {
        self.id.as_ref().is_some_and(|(_, events)| *events > 1)
    }

    pub fn has_ended(&self) -> bool {
        self.pipeline.reply().ending() != Ending::Dropped
    }

    pub fn says_nothing(&self) -> bool {
        let reply = self.pipeline.reply();
        reply.blocks.is_empty() && reply.id.is_none() && !self.has_ended() && self.gaps == 0
    }

    /// Whether the event belongs to a second copy. A proxy logs each chunk as it gets it, and as it passes it on.
    pub fn is_relayed_as(&self, logged: LoggedJson, event: &ProbedEvent, prefix: &[u8]) -> bool {
        let starts_elsewhere = || event.opens && !self.prefix.is_like(prefix) && self.last.0 != logged.json.as_bytes();
        self.dialect == Dialect::OpenaiChat && (self.class != logged.class || starts_elsewhere())
    }

    /// Whether the program logged again what it had logged before: at another step, or as the SDK assembled it.
    pub fn has_already(&self, logged: LoggedJson, event: &ProbedEvent, prefix: &[u8]) -> bool {
        let is_assembled = event.kind == FrameKind::WholeReply && self.is_streamed && !self.may_end_with(event);
        let (last, json) = (&self.last.0, logged.json.as_bytes());
        // A copy of Chat Completions chunks that differs at all is a response of its own.
        let is_same = || if self.dialect == Dialect::OpenaiChat { last == json } else { is_same_event(last, json) };
        let is_elsewhere = !self.last.1.is_like(prefix) || self.class.is_empty() != logged.class.is_empty();
        is_assembled && self.is_named_by(event) || (event.kind == FrameKind::Error || is_elsewhere) && is_same()
    }

    /// Whether an event that is not another response's is this one's, and not the first of a new one.
    pub fn goes_on_with(&self, json: &str, event: &ProbedEvent, prefix: &[u8]) -> bool {
        let reply = self.pipeline.reply();
        match event.kind {
            FrameKind::WholeReply => self.may_end_with(event),
            _ if !self.has_ended() => true,
            FrameKind::Error => reply.terminator.is_none() && reply.error.is_none() && self.last.1.is_like(prefix),
            _ => !event.is_bare_start() && !self.pipeline.is_over_at(json),
        }
    }

    /// Perplexity's last chunk looks like a whole reply.
    fn may_end_with(&self, whole: &ProbedEvent) -> bool {
        self.dialect == Dialect::OpenaiChat && self.is_named_by(whole) && !self.has_ended()
    }

    pub fn is_named_by(&self, event: &ProbedEvent) -> bool {
        event.id.is_some() && self.id() == event.id.as_deref()
    }

    pub fn add_event(&mut self, logged: LoggedJson, event: &ProbedEvent, prefix: &[u8], place: FilePlace) {
        match (&mut self.id, &event.id) {
            (Some((id, events)), Some(named)) if id == named => *events += 1,
            (id, Some(named)) => *id = Some((named.clone(), 1)),
            (_, None) => {}
        }
        if let Some(gap) = logged.gap {
            self.note_gap(|| printer_gap(gap, logged.form, place).message);
        }
        logged.json.as_bytes().clone_into(&mut self.last.0);
        self.last.1.replace(prefix);
        // What is left of such a call would be judged as if the model had sent it.
        if logged.gap.is_some_and(|gap| [".function", ".input"].iter().any(|key| gap.contains(key))) {
            self.add_unread(logged.json.as_bytes(), place);
        } else {
            self.add(logged.json.as_bytes(), place);
        }
    }

    /// Leaves a hole in whatever is open, so that no input is joined across it. `text` is what the log has there.
    pub fn add_hole(&mut self, text: Option<&[u8]>, place: FilePlace) {
        let line = place.line;
        self.note_gap(|| match text {
            Some(_) => format!("The event at line {line} is cut short or damaged, by the logger or before it."),
            None => format!("Line {line} stands for events that were taken out."),
        });
        self.add_unread(text.unwrap_or(b"..."), place);
    }

    fn add_unread(&mut self, text: &[u8], place: FilePlace) {
        let text = String::from_utf8_lossy(&text[..text.len().min(4096)]);
        self.add(format!("{{\"not read\" {}}}", serde_json::Value::from(excerpt(&text, 1000))).as_bytes(), place);
    }

    /// Adds an event as one line of the body.
    pub fn add(&mut self, event: &[u8], place: FilePlace) {
        if self.pipeline.has_given_up() {
            return;
        }
        self.origin.marks.push(Mark { offset: self.bytes as u32, place });
        let mut line = Vec::with_capacity(event.len() + 1);
        event.split(|byte| *byte == b'\n').for_each(|piece| line.extend(piece.trim_ascii()));
        line.push(b'\n');
        self.bytes += line.len();
        self.pipeline.push(&line, 0);
        if let Some(body) = &mut self.body {
            make_room(body, line.len());
            body.extend(line);
        }
    }

    fn note_gap(&mut self, message: impl FnOnce() -> String) {
        self.first_gap.get_or_insert_with(message);
        self.gaps += 1;
    }

    pub fn gap(&self) -> Option<ExchangeFinding> {
        let others =
            if self.gaps > 1 { format!(" It is the first of {}.", count(self.gaps, "gap")) } else { "".into() };
        let message = format!("{}{others} What is missing was not decoded or judged.", self.first_gap.as_ref()?);
        Some(ExchangeFinding::new(Code::PrintedInPart, message))
    }
}

pub fn printer_gap(gap: &str, form: Form, place: FilePlace) -> ExchangeFinding {
    let printer = if form == Form::NodePrint { "Node.js" } else { "Python" };
    let message = format!("At line {}, {printer} printed only {}.", place.line, excerpt(gap, 120));
    ExchangeFinding::new(Code::PrintedInPart, message)
}
