//! Finds the program that a command is about, behind `npx`, `env` and their like.

use std::ffi::OsString;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
}

/// Each runs the program that follows it and its options.
const RUNNERS: [&[&str]; 14] = [
    &["npx"],
    &["bunx"],
    &["pnpx"],
    &["uvx"],
    &["env"],
    &["exec"],
    &["nohup"],
    &["time"],
    &["npm", "exec"],
    &["pnpm", "dlx"],
    &["pnpm", "exec"],
    &["yarn", "dlx"],
    &["uv", "run"],
    &["poetry", "run"],
];

impl Agent {
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        }
    }

    /// The one that a path or a package stands for.
    pub fn named(word: &str) -> Option<Self> {
        match program_name(word) {
            "claude" | "claude-code" => Some(Self::ClaudeCode),
            "codex" => Some(Self::Codex),
            "gemini" | "gemini-cli" => Some(Self::Gemini),
            "opencode" | "opencode-ai" => Some(Self::Opencode),
            _ => None,
        }
    }
}

/// Without its folder, a package's scope and version, and Windows' endings.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.split('@').next().unwrap_or(name).trim_suffix(".exe").trim_suffix(".cmd")
}

pub fn words_of(command: &[OsString]) -> Vec<String> {
    command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// Where the program itself stands.
pub fn program_at(words: &[String]) -> Option<usize> {
    let mut at = 0;
    loop {
        let is_setting = |word: &String| word.starts_with('-') || is_assignment(word);
        at += words.get(at..)?.iter().position(|word| !is_setting(word))?;
        let names = || words[at..].iter().map(|word| program_name(word));
        match RUNNERS.iter().find(|runner| names().take(runner.len()).eq(runner.iter().copied())) {
            Some(runner) => at += runner.len(),
            None => return Some(at),
        }
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

/// The values of an option, in each way of writing it.
pub fn option_values<'a>(arguments: &'a [String], short: &str, long: &str) -> Vec<&'a str> {
    let mut rest = arguments.iter().map(String::as_str).take_while(|word| *word != "--");
    let mut values = Vec::new();
    while let Some(word) = rest.next() {
        if word == short || word == long {
            values.extend(rest.next());
        } else if let Some(value) = word.strip_prefix(long).and_then(|value| value.strip_prefix('=')) {
            values.push(value);
        } else if let Some(value) = word.strip_prefix(short) {
            values.push(value.trim_prefix('='));
        }
    }
    values
}
