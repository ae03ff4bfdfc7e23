//! The name that scripted replies give as their model.

pub const DEMO_MODEL: &str = "scripted-demo";
