//! What one JSON object is when it stands alone, as it does in a log.

use crate::dialect::Dialect;
use crate::event::{Event, FrameKind};
use crate::frame::Frame;

#[derive(Clone, Debug)]
pub struct ProbedEvent {
    pub dialect: Dialect,
    pub kind: FrameKind,
    /// Of its response, if it names that.
    pub id: Option<String>,
    /// It could be the first of a response.
    pub opens: bool,
    /// It brings a block or a stop reason, or adds to a block.
    pub has_content: bool,
}

impl ProbedEvent {
    /// Whether it only says that a response begins.
    pub fn is_bare_start(&self) -> bool {
        self.opens && !self.has_content
    }
}

/// `None` unless it is one of a dialect's events.
pub fn probe(json: &str) -> Option<ProbedEvent> {
    let frame = Frame::dumped(json);
    let mut decoder = Dialect::recognise(&frame)?;
    let opens = decoder.state.starts_at(&frame);
    let (mut id, mut has_content) = (None, false);
    let label = decoder.state.decode(&frame, &mut |event| match event {
        Event::Start { id: named, .. } => id = named,
        Event::Usage(_) | Event::Ping | Event::Progress => {}
        _ => has_content = true,
    });
    let has_one_shape = decoder.state.has_one_shape();
    let kind = if has_one_shape && label.kind == FrameKind::WholeReply { FrameKind::Event } else { label.kind };
    let opens = opens && (has_content || !has_one_shape);
    Some(ProbedEvent { dialect: decoder.dialect, kind, id, opens, has_content })
}
