//! Runs a program as if the shell had: on our own input and output, with the signals that are sent to us.

use std::io;
use std::process::ExitStatus;

use tokio::process::Command;

use super::pointing::PointedCommand;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("The command {0} was not found. Install it, or give its full path.")]
    NotFound(String),
    #[error("The command {0} could not be started: {1}.")]
    Failed(String, io::Error),
}

impl StartError {
    /// As a shell reports it.
    pub fn status(&self) -> i32 {
        match self {
            Self::NotFound(_) => 127,
            Self::Failed(..) => 126,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ended {
    Exited(i32),
    Signalled(i32),
}

impl Ended {
    /// As a shell reports it.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(number) => 128 + number,
        }
    }

    fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signalled(number);
        }
        Self::Exited(status.code().unwrap_or(1))
    }
}

pub async fn run(pointed: &PointedCommand) -> Result<Ended, StartError> {
    let (program, arguments) = pointed.words.split_first().ok_or(StartError::NotFound(String::new()))?;
    // Windows itself looks for no `.cmd`, which is how npm installs a program.
    let found = if cfg!(windows) { which::which(program).ok() } else { None };
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    command.args(arguments).envs(pointed.variables.iter().cloned());
    let name = program.to_string_lossy().into_owned();
    attend(command).await.map(Ended::of).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => StartError::NotFound(name),
        _ => StartError::Failed(name, error),
    })
}

/// Each signal reaches the program once. On a terminal it shares our process group, so the keyboard signals it
/// directly. With none it gets a group of its own, since we cannot tell a signal to our group from one to us alone.
#[cfg(unix)]
async fn attend(mut command: Command) -> io::Result<ExitStatus> {
    use futures_util::{StreamExt, stream};
    use rustix::process::{Pid, Signal, getpgrp, kill_process, kill_process_group};
    use rustix::termios::tcgetpgrp;
    use tokio::signal::unix::signal;

    use crate::watchdog::Watchdog;

    let listen = |kind: Signal| {
        let mut received = signal(kind.as_raw().into())?;
        io::Result::Ok(stream::poll_fn(move |context| received.poll_recv(context)).map(move |()| kind))
    };
    let terminal = std::fs::File::open("/dev/tty").ok();
    if terminal.is_none() {
        command.process_group(0);
    }
    let mut signals = stream::select_all([listen(Signal::TERM)?]);
    let mut child = command.spawn()?;
    // Only now, so that the program inherits those that `nohup` or a shell's `&` has us ignore.
    signals.extend([Signal::INT, Signal::QUIT, Signal::HUP, Signal::USR1, Signal::USR2].into_iter().flat_map(listen));
    let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let watchdog = Watchdog::over(child.id().filter(|_| terminal.is_none()));
    let status = loop {
        let kind = tokio::select! {
            status = child.wait() => break status,
            Some(kind) = signals.next() => kind,
        };
        let is_typed = |terminal| matches!(kind, Signal::INT | Signal::QUIT) && tcgetpgrp(terminal) == Ok(getpgrp());
        let _ = match (&terminal, id) {
            (None, Some(id)) => kill_process_group(id, kind),
            (Some(terminal), Some(id)) if !is_typed(terminal) => kill_process(id, kind),
            _ => Ok(()),
        };
    };
    if let Ok(watchdog) = watchdog {
        watchdog.dismiss().await;
    }
    status
}

/// The console signals every program on it, so we only have to outlast Ctrl-C.
#[cfg(windows)]
async fn attend(mut command: Command) -> io::Result<ExitStatus> {
    let _outlasted = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
    command.status().await
}
