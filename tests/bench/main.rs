//! Times the release programs, as `scripts/bench` runs it. It asserts nothing about time.
#![allow(dead_code, unused_imports, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod coding_agent;
mod footprint;
mod forms;
mod inputs;
mod library;
mod markdown;
mod measure;
mod resend;
mod runs;
mod share;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod tap;
mod tap_peer;
mod waits;

use futures_util::FutureExt;

#[tokio::main]
async fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--browser").collect();
    let parts = [
        ("streams", streams::run().boxed_local()),
        ("forms", forms::run().boxed_local()),
        ("waits", waits::run().boxed_local()),
        ("library", library::run().boxed_local()),
        ("runs", runs::run().boxed_local()),
        ("share", share::run().boxed_local()),
        ("resend", resend::run().boxed_local()),
        ("tap", tap::run().boxed_local()),
        ("tap-peer", tap_peer::run().boxed_local()),
        ("day", tap_peer::run_day().boxed_local()),
        ("calls", streams::run_calls().boxed_local()),
        ("opening", markdown::run_opening().boxed_local()),
        ("inputs", inputs::run().boxed_local()),
        ("markdown", markdown::run().boxed_local()),
        ("blocks", markdown::run_blocks().boxed_local()),
        ("footprint", footprint::run().boxed_local()),
    ];
    for (name, part) in parts.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        println!("\n# {name}");
        part.await;
    }
}
