//! Tests another program against awkward and broken streams. `run` starts it once for each `scenario`, an `examiner`
//! plays its provider, and `judge` holds each request against the reply before it.

mod examiner;
mod fault;
pub mod input;
mod judge;
pub mod outcome;
mod reply;
mod results;
pub mod run;
pub mod scenario;
mod tool;
