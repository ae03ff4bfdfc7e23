//! What a front end draws, as functions of exchanges and messages. Every string and state is worked out here, and
//! nothing here reaches the store, a socket or a file.

pub mod call_card;
pub mod citations;
pub mod context_use;
pub mod curl;
pub mod demo_player;
pub mod diff;
mod diff_steps;
pub mod document;
pub mod highlight;
pub mod inspector;
pub mod lines;
pub mod markdown;
pub mod moment;
pub mod patch;
pub mod player;
pub mod readable;
pub mod resend;
pub mod run;
pub mod spending;
pub mod status;
pub mod steps;
pub mod timeline;
pub mod trail;
pub mod transcript;
