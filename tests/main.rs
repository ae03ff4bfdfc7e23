//! End-to-end tests: real sockets, real processes and the real window. Every server is on loopback.

#![cfg(test)]

mod calls;
mod chunking;
mod command_line;
mod credentials;
mod cuts;
mod endings;
mod history;
mod pages;
mod support;
mod tools;
mod window;
