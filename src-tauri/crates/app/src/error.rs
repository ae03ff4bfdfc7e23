//! Why a request was refused, as it crosses to a front end.

use blockstop_engine::error::Error;
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Serialize, TS, thiserror::Error)]
#[error("{message}")]
#[ts(export)]
pub struct AppError {
    pub kind: ErrorKind,
    /// A few sentences for the user.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// It was deleted meanwhile, or never existed.
    NotFound,
    /// Another program is using it.
    Busy,
    /// The user can put right what they gave.
    Invalid,
    Credentials,
    Storage,
    Network,
}

impl AppError {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }
}

impl From<Error> for AppError {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::NotFound(_) | Error::UndoEnded => ErrorKind::NotFound,
            Error::Busy | Error::Recording => ErrorKind::Busy,
            Error::Attachment { .. }
            | Error::BaseUrl(_)
            | Error::Demo { .. }
            | Error::EmptyPrompt
            | Error::OtherApi { .. }
            | Error::ProviderTools(_)
            | Error::Resend(_)
            | Error::Setting(_)
            | Error::ToolFolder { .. } => ErrorKind::Invalid,
            Error::AwsCredentials(_)
            | Error::Keychain(_)
            | Error::KeychainRefused(_)
            | Error::MalformedKey
            | Error::NoKey { .. }
            | Error::SignIn(_) => ErrorKind::Credentials,
            Error::DataFolder { .. }
            | Error::Database(_)
            | Error::DatabaseNewer { .. }
            | Error::DatabaseUnusable { .. }
            | Error::Export(_)
            | Error::NoHome => ErrorKind::Storage,
            Error::Network(_) | Error::Port { .. } => ErrorKind::Network,
        };
        Self::new(kind, error)
    }
}
