//! The agents that keep a base URL in settings of their own, where the environment does not reach it. Each file reads
//! those settings, and says how to outrank them for one run.

pub mod claude_code;
pub mod codex;
pub mod opencode;
