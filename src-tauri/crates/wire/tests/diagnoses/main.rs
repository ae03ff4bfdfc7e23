//! The diagnoses of a reply's content.

#![cfg(test)]

mod endings;
mod inputs;
mod stream;
mod text_calls;
