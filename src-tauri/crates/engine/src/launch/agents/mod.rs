//! The agents for which a variable with a base URL is not enough. Each file reads an agent's own settings, and says how
//! to outrank them for one run.

pub mod claude_code;
pub mod codex;
pub mod gemini;
pub mod opencode;
