//! One fuzz target for each parser, picked by `PARSER`.
#![no_main]

#[allow(dead_code)]
mod properties;

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER names the parser"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| properties::check(&PARSER, bytes));
