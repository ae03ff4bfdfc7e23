//! End-to-end tests: real sockets, real processes and the real window. Every server is on loopback.

#![cfg(test)]

mod aws;
mod calls;
mod chunking;
mod command_line;
mod credentials;
mod cuts;
mod dialects;
mod endings;
mod faults;
mod habits;
mod history;
mod imports;
mod pages;
mod reproduce;
mod scrubbing;
mod sdks;
mod support;
mod tap;
mod tools;
mod window;
mod window_debugger;
