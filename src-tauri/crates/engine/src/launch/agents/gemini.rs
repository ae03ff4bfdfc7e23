//! The Gemini CLI. With no way of signing in saved, it picks one by the environment, and takes a base URL there for a
//! gateway's, which it then refuses.

use std::path::PathBuf;

use crate::launch::surroundings::{Surroundings, parse_json, read_text};
use crate::launch::variables::EnvFiles;

pub const SIGN_IN_VARIABLE: &str = "GEMINI_CLI_AUTH_OVERRIDE";

/// The way that it would have picked, where our base URL would keep it from that.
pub fn sign_in(around: &Surroundings) -> Option<&'static str> {
    let files = EnvFiles::read(around);
    let value = |name| around.variable(name).or_else(|| Some(files.find(name)?.1));
    let folders = [around.settings_folder("GEMINI_CLI_HOME", ""), around.folder.clone()];
    let system = around.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or("/etc/gemini-cli/settings.json");
    let mut settings = folders.iter().map(|folder| folder.join(".gemini/settings.json")).chain([PathBuf::from(system)]);
    let is_saved = settings.any(|path| parse_json(&read_text(&path))["security"]["auth"]["selectedType"].is_string());
    let is_chosen = ["GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI"].map(value).contains(&Some("true"));
    let is_open = !is_saved && !is_chosen && value(SIGN_IN_VARIABLE).is_none();
    (is_open && value("GEMINI_API_KEY").is_some()).then_some("gemini-api-key")
}
