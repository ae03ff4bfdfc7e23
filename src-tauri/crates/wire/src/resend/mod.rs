//! A recorded request, made ready to be sent again. What is not changed keeps its text.

mod changes;
mod parts;
mod provider_tools;
mod request;
mod splices;

pub use changes::{ChangeError, RequestChanges, ToolChange};
pub use parts::{RequestParts, ToolPart};
pub use request::{RecordedRequest, VariedRequest};
