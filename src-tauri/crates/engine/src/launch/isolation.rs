//! Makes the command that has one of our ports for its every provider, and none of the user's keys for them.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use blockstop_wire::Dialect;
use url::Url;

use super::discovery::discover;
use super::pointing::{Address, PointedCommand, point};
use super::surroundings::{Surroundings, read_text};
use super::variables::{EnvFiles, known_variables};

const KEY: &str = "sk-made-up-by-blockstop-0123456789";

/// An SDK refuses to start without one of these, so they are set on a machine that has no keys too.
const NEEDED_KEYS: [(&str, &str); 6] = [
    ("ANTHROPIC_API_KEY", KEY),
    ("OPENAI_API_KEY", KEY),
    ("CODEX_API_KEY", KEY),
    ("GEMINI_API_KEY", KEY),
    ("AWS_ACCESS_KEY_ID", "MADEUPBYBLOCKSTOP000"),
    ("AWS_SECRET_ACCESS_KEY", KEY),
];

/// Setting one of these changes how a client signs in, so they are only replaced.
const OTHER_KEYS: [&str; 27] = [
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECURITY_TOKEN",
    "AWS_SESSION_TOKEN",
    "AZURE_API_KEY",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "CEREBRAS_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "COHERE_API_KEY",
    "DASHSCOPE_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_ACCESS_TOKEN",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_ADMIN_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "TOGETHER_API_KEY",
    "XAI_API_KEY",
];

/// With one of these on, AWS's SDKs refuse our endpoint or go past it.
const AWS_SWITCHES: [(&str, &str); 3] = [
    ("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls"),
    ("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"),
    ("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint"),
];

/// boto3 sends an API key over TLS alone.
pub fn needs_tls(around: &Surroundings) -> bool {
    around.variable(Dialect::BedrockConverse.vendor().key_variable).is_some()
}

/// What a `.env` file sets is set here too, since a loader of such a file lets the environment win.
pub fn isolate(
    command: &[OsString],
    port: u16,
    roots: Option<&Path>,
    around: &Surroundings,
) -> io::Result<PointedCommand> {
    let files = EnvFiles::read(around);
    let is_set = |name: &str| around.variable(name).is_some() || files.find(name).is_some();
    let aws_settings = read_text(&around.settings_folder("AWS_CONFIG_FILE", ".aws/config"));
    let switches = AWS_SWITCHES.into_iter().filter(|(name, setting)| is_set(name) || aws_settings.contains(setting));
    let mut replaced = Vec::from(NEEDED_KEYS);
    replaced.extend(OTHER_KEYS.into_iter().filter(|name| is_set(name)).map(|name| (name, KEY)));
    replaced.extend(switches.map(|(name, _)| (name, "false")));
    replaced.push(("AWS_EC2_METADATA_DISABLED", "true"));

    let ours = Url::parse(&format!("http://127.0.0.1:{port}")).map_err(io::Error::other)?;
    let base_urls = known_variables(around).into_iter().filter(|known| known.usual.is_some() || is_set(known.name));
    let mut seen = around.clone();
    seen.variables.extend(base_urls.map(|known| (known.name.into(), ours.to_string())));
    seen.variables.extend(replaced.iter().map(|(name, value)| (name.to_string(), value.to_string())));

    let discovered = discover(command, &seen, Some(&ours));
    let mut pointed = point(command, &discovered.base_urls, &Address { port, roots, forwards: false }, &seen)?;
    pointed.variables.extend(replaced.into_iter().map(|(name, value)| (name.into(), value.into())));
    Ok(pointed)
}
