//! Requests in neutral terms: what one is to ask for, its history as fitted to a destination, and what a recorded
//! one held. The dialects convert between these and their own JSON.

mod adapt;
mod adapted;
mod checks;
mod digest;
mod encoded;
mod features;
mod files;
mod info;
mod openapi;
mod reminders;
mod restore;
mod rules;
mod sent;
mod spec;
mod tools;
mod unread;

pub(crate) use adapt::adapt;
pub use adapt::sanitize_name;
pub(crate) use adapted::{Adapted, AdaptedBlock, AdaptedMessage, File};
pub(crate) use checks::{FormFault, RequestChecks, ResultPlace, Rule, Scope, Spelling};
pub use digest::Digest;
pub use encoded::{EncodedRequest, LeftOutFile, SentFile};
pub(crate) use features::Features;
pub use info::{OfferedTool, RequestInfo};
pub use reminders::{TextPart, split_reminders, without_reminders};
pub use restore::{RestoredHistory, restore_history};
pub use rules::RequestRules;
pub use sent::{
    FileSource, Role, SentAttachment, SentBlock, SentContent, SentHistory, SentMessage, SentSettings, SentTool,
    ToolPolicy,
};
pub use spec::{DEFAULT_MAX_TOKENS, RequestSpec, ToolChoice, ToolSpec};
pub use unread::{CacheMarker, cache_marker, unread_members};
