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
    pub(super) fn of(pointed: &PointedCommand, error: io::Error) -> Self {
        let name = pointed.words.first().map_or_default(|program| program.to_string_lossy().into_owned());
        if error.kind() == io::ErrorKind::NotFound { Self::NotFound(name) } else { Self::Failed(name, error) }
    }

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
    /// Of a Ctrl-C that was typed at our terminal.
    Interrupted,
}

impl Ended {
    /// As a shell reports it.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(number) => 128 + number,
            Self::Interrupted => 130,
        }
    }

    /// Ends this process too if Ctrl-C ended the program. Only so does a shell know to leave its loop or script.
    pub fn pass_on(self) {
        #[cfg(unix)]
        if self == Self::Interrupted {
            let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
        }
    }

    pub(super) fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signalled(number);
        }
        Self::Exited(status.code().unwrap_or(1))
    }
}

pub async fn run(pointed: &PointedCommand) -> Result<Ended, StartError> {
    attend(command_for(pointed)?).await.map_err(|error| StartError::of(pointed, error))
}

pub(super) fn command_for(pointed: &PointedCommand) -> Result<Command, StartError> {
    let (program, arguments) = pointed.words.split_first().ok_or(StartError::NotFound(String::new()))?;
    // Windows itself looks for no `.cmd`, which is how npm installs a program.
    let found = if cfg!(windows) { which::which(program).ok() } else { None };
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    command.args(arguments).envs(pointed.variables.iter().cloned());
    Ok(command)
}

/// Each signal reaches the program once. On a terminal it shares our process group, so the keyboard signals it
/// directly. With none it gets a group of its own, since we cannot tell a signal to our group from one to us alone.
#[cfg(unix)]
async fn attend(mut command: Command) -> io::Result<Ended> {
    use futures_util::{StreamExt, stream};
    use rustix::process::{
        Pid, Signal, WaitId, WaitIdOptions, getpgrp, getpid, kill_process, kill_process_group, waitid,
    };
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
    let mut signals = stream::select_all([listen(Signal::TERM)?, listen(Signal::CHILD)?]);
    let mut child = command.spawn()?;
    // Only now, so that the program inherits those that `nohup` or a shell's `&` has us ignore.
    signals.extend([Signal::INT, Signal::QUIT, Signal::HUP, Signal::USR1, Signal::USR2].into_iter().flat_map(listen));
    let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let watchdog = Watchdog::over(child.id().filter(|_| terminal.is_none()));
    let has_stopped =
        |id| matches!(waitid(WaitId::Pid(id), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG), Ok(Some(_)));
    let is_in_front = || terminal.as_ref().is_some_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
    let status = loop {
        let kind = tokio::select! {
            status = child.wait() => break status,
            Some(kind) = signals.next() => kind,
        };
        let Some(id) = id else { continue };
        let _ = match kind {
            // A program that reads Ctrl-Z itself stops alone, and the shell waits for us.
            Signal::CHILD if is_in_front() && has_stopped(id) => kill_process(getpid(), Signal::TSTP),
            Signal::CHILD => Ok(()),
            _ if terminal.is_none() => kill_process_group(id, kind),
            Signal::INT | Signal::QUIT if is_in_front() => Ok(()),
            _ => kill_process(id, kind),
        };
    };
    if let Ok(watchdog) = watchdog {
        watchdog.dismiss().await;
    }
    Ok(match Ended::of(status?) {
        Ended::Signalled(number) if number == Signal::INT.as_raw() && is_in_front() => Ended::Interrupted,
        ended => ended,
    })
}

/// The console signals every program on it, so we only have to outlast Ctrl-C.
#[cfg(windows)]
async fn attend(mut command: Command) -> io::Result<Ended> {
    let _outlasted = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
    command.status().await.map(Ended::of)
}
