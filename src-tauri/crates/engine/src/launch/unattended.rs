//! Runs a program with no terminal and for a limited time. Nothing in its process group outlives it.

use std::collections::VecDeque;
use std::process::Stdio;
use std::time::Duration;

use futures_util::future::join;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::child::{Ended, StartError, command_for};
use super::pointing::PointedCommand;
use crate::watchdog::Watchdog;

const KEPT_BYTES: usize = 8 << 10;
/// A process that has left the group may keep the pipes open for ever.
const PIPE_PATIENCE: Duration = Duration::from_millis(200);

pub struct Finished {
    /// `None` if it had to be ended.
    pub ended: Option<Ended>,
    /// The end of its standard output and error.
    pub output: String,
}

/// It is ended once `stop` is ready.
pub async fn run(pointed: &PointedCommand, stop: impl Future<Output = ()>) -> Result<Finished, StartError> {
    let mut command = command_for(pointed)?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let failed = |error| StartError::of(pointed, error);
    let mut child = command.spawn().map_err(failed)?;
    let watchdog = Watchdog::over(child.id()).map_err(failed)?;

    let output = Mutex::new(VecDeque::new());
    let reading = join(keep_end(child.stdout.take(), &output), keep_end(child.stderr.take(), &output));
    let mut reading = std::pin::pin!(futures_util::future::maybe_done(reading));
    let running = async {
        let status = tokio::select! {
            status = child.wait() => status.ok(),
            () = stop => None,
        };
        if cfg!(not(unix)) {
            let _ = child.start_kill();
        }
        // The group is gone only once its leader has been waited for.
        let _ = join(watchdog.end_group(), child.wait()).await;
        status.map(Ended::of)
    };
    let ended = tokio::select! {
        ended = running => ended,
        never = async { reading.as_mut().await; std::future::pending::<!>().await } => never,
    };
    let _ = tokio::time::timeout(PIPE_PATIENCE, reading).await;
    let output = Vec::from(std::mem::take(&mut *output.lock()));
    Ok(Finished { ended, output: String::from_utf8_lossy_owned(output) })
}

async fn keep_end(pipe: Option<impl AsyncRead + Unpin>, kept: &Mutex<VecDeque<u8>>) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; KEPT_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let mut kept = kept.lock();
        kept.extend(&buffer[..length]);
        if kept.len() > KEPT_BYTES {
            // From the start of a word, since half a key could not be masked.
            let over = kept.len() - KEPT_BYTES;
            let rest_of_word = kept.range(over..).take(256).take_while(|byte| !byte.is_ascii_whitespace()).count();
            kept.drain(..over + rest_of_word);
        }
    }
}
