//! Joins a copy of one direction's frames into messages. What waits for its end counts towards the backlog.

use std::io::Cursor;

use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Control, Data, OpCode};

use crate::listeners::tap::backlog::{Backlog, BacklogShare, CopyKind};
use crate::listeners::tap::queue::{TOO_FAST, reserve};

/// How much of a message is always kept, for telling what it was. A control frame is shorter.
const START_BYTES: usize = 512;

pub enum Message {
    Whole(Vec<u8>, Option<BacklogShare>),
    LeftOut {
        start: Vec<u8>,
        why: &'static str,
    },
    /// The close frame's code and reason, as they came.
    Close(Vec<u8>),
    /// What follows cannot be told apart into frames.
    Unreadable,
}

pub struct MessageReader {
    backlog: Backlog,
    kind: CopyKind,
    position: Position,
    message: PartialMessage,
    close: Vec<u8>,
}

enum Position {
    /// With as much of it as has come.
    Header(Vec<u8>),
    Payload {
        header: FrameHeader,
        read: u64,
        length: u64,
    },
    Lost,
}

#[derive(Default)]
struct PartialMessage {
    bytes: Vec<u8>,
    share: Option<BacklogShare>,
    left_out: Option<&'static str>,
}

impl MessageReader {
    pub fn new(backlog: Backlog, kind: CopyKind) -> Self {
        let position = Position::Header(Vec::new());
        Self { backlog, kind, position, message: PartialMessage::default(), close: Vec::new() }
    }

    pub fn push(&mut self, mut bytes: &[u8], mut found: impl FnMut(Message)) {
        loop {
            match &mut self.position {
                Position::Lost => return,
                Position::Header(so_far) => {
                    let Some(byte) = bytes.split_off_first() else { return };
                    so_far.push(*byte);
                    match FrameHeader::parse(&mut Cursor::new(&so_far)) {
                        Ok(None) => {}
                        Ok(Some((header, length))) if !header.rsv1 => {
                            self.position = Position::Payload { header, read: 0, length };
                        }
                        _ => {
                            self.position = Position::Lost;
                            found(Message::Unreadable);
                        }
                    }
                }
                Position::Payload { header, read, length } => {
                    let (part, rest) = bytes.split_at((*length - *read).min(bytes.len() as u64) as usize);
                    let mut mask = header.mask.unwrap_or_default();
                    mask.rotate_left((*read % 4) as usize);
                    let plain = part.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask);
                    let (into, room) = match header.opcode {
                        OpCode::Data(Data::Text | Data::Binary | Data::Continue) => {
                            let room = self.message.make_room(part.len(), &self.backlog, self.kind);
                            (&mut self.message.bytes, room)
                        }
                        OpCode::Control(Control::Close) => (&mut self.close, START_BYTES),
                        _ => (&mut self.close, 0),
                    };
                    into.extend(plain.take(room.saturating_sub(into.len())));
                    (bytes, *read) = (rest, *read + part.len() as u64);
                    if read < length {
                        return;
                    }
                    match header.opcode {
                        OpCode::Control(Control::Close) => found(Message::Close(std::mem::take(&mut self.close))),
                        OpCode::Data(_) if header.is_final => found(std::mem::take(&mut self.message).finish()),
                        _ => {}
                    }
                    self.position = Position::Header(Vec::new());
                }
            }
        }
    }
}

impl PartialMessage {
    /// Returns how long it may now be.
    fn make_room(&mut self, more: usize, backlog: &Backlog, kind: CopyKind) -> usize {
        let needed = self.bytes.len() + more;
        if self.left_out.is_none() && needed > START_BYTES {
            self.share = self.share.take().or_else(|| backlog.take(kind, 0));
            let share = self.share.as_mut().ok_or(TOO_FAST);
            self.left_out = share.and_then(|share| reserve(&mut self.bytes, share, kind, needed)).err();
        }
        if self.left_out.is_none() {
            return needed;
        }
        self.bytes.truncate(START_BYTES);
        self.bytes.shrink_to(START_BYTES);
        self.share = None;
        START_BYTES
    }

    fn finish(self) -> Message {
        match self.left_out {
            Some(why) => Message::LeftOut { start: self.bytes, why },
            None => Message::Whole(self.bytes, self.share),
        }
    }
}

#[cfg(test)]
mod tests {
    use tungstenite::protocol::frame::Frame;

    use super::*;

    fn frame(mut frame: Frame) -> Vec<u8> {
        let mut bytes = Vec::new();
        frame.header_mut().mask = Some([1, 2, 3, 4]);
        frame.format(&mut bytes).unwrap();
        bytes
    }

    fn read(reader: &mut MessageReader, bytes: &[u8], size: usize) -> Vec<String> {
        let mut found = Vec::new();
        for chunk in bytes.chunks(size) {
            reader.push(chunk, |message| {
                found.push(match message {
                    Message::Whole(bytes, _) => String::from_utf8(bytes).unwrap(),
                    Message::LeftOut { start, why } => format!("{} kept: {why}", start.len()),
                    Message::Close(_) => "close".into(),
                    Message::Unreadable => "unreadable".into(),
                })
            });
        }
        found
    }

    #[test]
    fn fragments_are_joined_around_a_ping_however_they_are_chunked() {
        let long = "東京".repeat(200);
        let bytes = [
            frame(Frame::message("first ", OpCode::Data(Data::Text), false)),
            frame(Frame::ping("there?")),
            frame(Frame::message(long.clone(), OpCode::Data(Data::Continue), true)),
            frame(Frame::message("", OpCode::Data(Data::Text), true)),
            frame(Frame::close(None)),
            vec![0x83, 0, 0x81, 0],
        ]
        .concat();
        for size in [1, 2, 3, 7, 600, bytes.len()] {
            let mut reader = MessageReader::new(Backlog::default(), CopyKind::RequestBody);
            assert_eq!(read(&mut reader, &bytes, size), [&format!("first {long}"), "", "close", "unreadable"]);
        }
    }

    #[test]
    fn a_full_backlog_leaves_out_one_message_and_not_the_next() {
        let backlog = Backlog::default();
        let mut reader = MessageReader::new(backlog.clone(), CopyKind::RequestBody);
        let bytes = frame(Frame::message("x".repeat(5000), OpCode::Data(Data::Text), true));
        let full = backlog.take(CopyKind::RequestBody, (112 << 20) - 2000);
        assert_eq!(read(&mut reader, &bytes, 100), [format!("{START_BYTES} kept: {TOO_FAST}")]);
        drop(full);
        assert_eq!(read(&mut reader, &bytes, 100), ["x".repeat(5000)]);
        assert!(backlog.take(CopyKind::RequestBody, 112 << 20).is_some());
    }
}
