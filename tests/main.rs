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
mod habits;
mod history;
mod imports;
mod pages;
mod support;
mod tools;
mod window;
