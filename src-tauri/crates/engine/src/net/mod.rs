//! HTTP in both directions. Everything on a socket is a stream of `Arrival`s, so a tap is a client joined to a server,
//! and one fault injector fits between any two.

pub mod client;
mod descriptors;
pub mod faults;
pub mod loopback;
pub mod request_body;
pub(crate) mod retry;
pub mod tls;
pub mod token;
