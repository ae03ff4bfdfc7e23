//! The demo agent: a scripted loopback server that speaks real Anthropic SSE, so that it goes through
//! the same HTTP path, pipeline and tools as a model. No model is involved.

mod quotes;
pub mod replies;
pub mod server;
