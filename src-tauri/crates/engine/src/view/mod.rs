//! What a front end draws. Every string and state is worked out here, so a front end only draws.
//!
//! The chat is followed through a [`Watcher`], which yields small patches. Anything that can be large
//! (a snapshot, raw text, events, a request) is fetched a screenful at a time with [`Engine::page`].
//!
//! [`Engine::page`]: crate::Engine::page

mod card;
mod head;
mod inspector;
mod lines;
mod transcript;
mod watch;

pub use card::{CallCard, Status, Tone};
pub use head::Head;
pub use inspector::AttemptView;
pub(crate) use lines::Layouts;
pub use lines::{Page, PageRequest, Source};
pub use transcript::{Action, Entry, Item, NoticeCard};
pub use watch::{Edit, Patch, Watcher};
