//! MCP servers: which there are, what state each is in, and which tools it has.
//!
//! A server starts when it is first needed, and never before the user has seen its command. Its last list of tools is
//! stored, so that a conversation's requests stay the same whether or not it is running.

pub mod call;
mod causes;
pub mod config;
mod form_schema;
pub mod oauth;
pub mod offers;
mod process;
pub mod runner;
pub mod running;
pub mod server;
pub mod servers;
mod session;
mod structured;
mod uri_template;
