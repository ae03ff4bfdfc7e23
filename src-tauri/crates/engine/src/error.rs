//! Why an operation was refused. A turn that started and then failed is not an error: it is a notice.

use std::io;
use std::path::PathBuf;

use blockstop_recording::import::error::ImportError;
use blockstop_recording::redact::credentials::without_query_values;
use blockstop_recording::resend::original::ResendError;
use blockstop_wire::Dialect;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
pub enum Error {
    #[error("There is no folder for application data. Set BLOCKSTOP_HOME to one.")]
    NoHome,
    #[error("The data folder {} cannot be written: {cause}. Fix its permissions, or set BLOCKSTOP_HOME to another folder.", .path.display())]
    DataFolder { path: PathBuf, cause: io::Error },
    #[error("The database {} cannot be opened: {cause}. It was left as it is. Check that the disk has room and that the file and its folder can be written, or set BLOCKSTOP_HOME to another folder.", .path.display())]
    DatabaseUnusable { path: PathBuf, cause: String },
    #[error("The database {} was written by a newer Blockstop (format {found}; this one reads up to {known}). It was left as it is. Update Blockstop to open it.", .path.display())]
    DatabaseNewer { path: PathBuf, found: usize, known: usize },
    #[error("The database in the data folder could not be used: {0}. What was saved before is unchanged.")]
    Database(#[from] rusqlite::Error),
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error(
        "Another Blockstop is in the middle of a turn in this conversation. Wait for it to finish, or start a new conversation."
    )]
    Busy,
    #[error("A tap or a resend is recording into this capture, here or in another program. Stop it first.")]
    Recording,
    #[error("This request cannot be resent: {0}.")]
    Resend(#[from] ResendError),
    #[error("The request is in the {} API, and {service} is set up for {}. Nothing was sent.", .recorded.api().title, .spoken.api().title)]
    OtherApi { recorded: Dialect, service: String, spoken: Dialect },
    #[error("The request has tools that the provider would run itself: {}. Nothing was sent.", .0.join(", "))]
    ProviderTools(Vec<String>),
    #[error("Port {port} of 127.0.0.1 cannot be used: {cause}. Pick another.")]
    Port { port: u16, cause: io::Error },
    #[error("The export could not be written: {0}.")]
    Export(io::Error),
    #[error("{name} cannot be attached: {why}.")]
    Attachment { name: String, why: String },
    #[error("{name} cannot be played: {why}.")]
    Demo { name: String, why: ImportError },
    #[error("Signing in failed: {0}.")]
    SignIn(String),
    #[error("The message is empty.")]
    EmptyPrompt,
    #[error("The base URL cannot be used: {0}.")]
    BaseUrl(String),
    #[error("{0}")]
    Setting(String),
    #[error("There is no key for {host}. Enter one in Settings, or set {variable}.")]
    NoKey { host: String, variable: String },
    #[error("The key holds a space, a line break or another character that no key has. Copy it again.")]
    MalformedKey,
    #[error("The system keychain did not give the saved key: {0}. Unlock it, or enter the key again in Settings.")]
    Keychain(String),
    #[error(
        "The system keychain did not take the new secrets: {0}. Nothing was changed. Unlock the keychain and save again."
    )]
    KeychainRefused(String),
    #[error("It is too late to undo this delete.")]
    UndoEnded,
    #[error("AWS credentials could not be had: {0}. Check the profile, or sign in again with `aws sso login`.")]
    AwsCredentials(String),
    #[error("The tools' folder {} cannot be opened: {cause}. Pick another one.", .path.display())]
    ToolFolder { path: PathBuf, cause: io::Error },
    #[error("Networking could not be set up: {0}.")]
    Network(String),
}

/// An error with all its causes, since the useful one is usually the last. A URL in it loses its query values.
pub fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    causes.dedup();
    // The HTTP client's layers each say that something failed, before the last says what.
    if causes.len() > 1 {
        causes.retain(|cause| {
            !["error sending request", "client error (Connect)", "tcp connect error"].contains(&cause.as_str())
        });
    }
    let said = causes.join(": ");
    let words =
        said.split(' ').map(|word| if word.contains("://") { without_query_values(word) } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}
