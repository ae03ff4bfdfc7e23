//! Moves an open socket's bytes both ways, exactly as they come, and shows a copy to whatever records them.

use std::pin::pin;
use std::sync::Weak;
use std::time::Duration;

use blockstop_recording::recording::CloseReason;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::time::timeout;

use super::messages::MessageReader;
use super::responses::{Handshake, ResponsesSocket};
use crate::listeners::tap::backlog::CopyKind;
use crate::listeners::tap::queue::Queue;

const READ_BYTES: usize = 32 << 10;
/// How long one side has for hanging up after the other. Closing on it at once would reset the connection, and
/// could lose the last bytes on their way to it.
const LINGER: Duration = Duration::from_secs(2);

/// The recording of a Responses socket. Dropping it ends the responses that are still open.
pub struct SocketCopy {
    socket: ResponsesSocket,
    from_client: MessageReader,
    from_server: MessageReader,
    running: Weak<()>,
}

impl SocketCopy {
    pub fn new(queue: Queue, handshake: Handshake, running: Weak<()>) -> Self {
        Self {
            from_client: MessageReader::new(queue.backlog(), CopyKind::RequestBody),
            from_server: MessageReader::new(queue.backlog(), CopyKind::ResponseBody),
            socket: ResponsesSocket::new(queue, handshake),
            running,
        }
    }

    /// `None` is the end of the connection.
    fn client_sent(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.from_client.push(bytes, |message| self.socket.client_sent(message)),
            None => self.socket.end_all(&CloseReason::ClientLeft),
        }
    }

    fn server_sent(&mut self, bytes: Option<&[u8]>) {
        let cause = "the server dropped the WebSocket without closing it";
        match bytes {
            Some(bytes) => self.from_server.push(bytes, |message| self.socket.server_sent(message)),
            None => self.socket.end_all(&CloseReason::Broken { cause: cause.into() }),
        }
    }
}

impl Drop for SocketCopy {
    fn drop(&mut self) {
        let is_stopped = self.running.strong_count() == 0;
        self.socket.end_all(if is_stopped { &CloseReason::Stopped } else { &CloseReason::ClientLeft });
    }
}

pub async fn relay(client: impl AsyncRead + AsyncWrite, server: impl AsyncRead + AsyncWrite, copy: Option<SocketCopy>) {
    let ((from_client, to_client), (from_server, to_server)) = (split(client), split(server));
    let copy = copy.map(Mutex::new);
    let mut up = pin!(pump(from_client, to_server, |bytes| copy.iter().for_each(|it| it.lock().client_sent(bytes))));
    let mut down = pin!(pump(from_server, to_client, |bytes| copy.iter().for_each(|it| it.lock().server_sent(bytes))));
    let _ = tokio::select! {
        () = &mut up => timeout(LINGER, down).await,
        () = &mut down => timeout(LINGER, up).await,
    };
}

/// The copy is queued first, so the recorder has it before anything that is sent in answer.
async fn pump(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, copy: impl Fn(Option<&[u8]>)) {
    let mut buffer = vec![0; READ_BYTES];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        copy(Some(&buffer[..length]));
        // A side that has gone is noticed by the pump that reads it, once its last bytes have been passed on.
        let _ = to.write_all(&buffer[..length]).await;
        let _ = to.flush().await;
    }
    copy(None);
    let _ = to.shutdown().await;
}
