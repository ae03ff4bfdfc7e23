//! Documents to read: a conversation's current branch, a capture, and one finding as a bug report.

pub mod bug_report;
pub mod capture;
pub mod html;
pub mod markdown;
mod mathml;
pub mod sections;
