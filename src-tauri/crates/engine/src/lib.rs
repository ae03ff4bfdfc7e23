//! All that touches a socket, a process or the store. Each part owns its state, and [`Engine`] only holds the parts.
//! Nothing here says how anything is drawn.

pub mod agent_test;
mod attachment;
pub mod base_url;
pub mod blocking;
pub mod captures;
pub mod changes;
pub mod connections;
pub mod conversations;
pub mod demo_agent;
pub mod demos;
mod engine;
pub mod error;
pub mod exchanges;
pub mod external_writes;
mod hidden;
pub mod id;
pub mod importer;
mod keychain;
pub mod launch;
pub mod listeners;
pub mod log;
pub mod mcp;
pub mod net;
pub mod next_request;
pub mod private_files;
pub mod probe;
pub mod resends;
pub mod run_exchange;
pub mod saved;
mod search_hits;
mod search_terms;
mod searchable;
pub mod setups;
pub mod stand_in;
mod store;
mod title;
pub mod tools;
pub mod trash;
pub mod turns;
mod watchdog;
pub mod window;

pub use engine::Engine;
