//! The environment variables from which SDKs take their base URL.

use std::path::PathBuf;

use blockstop_wire::Dialect;
use blockstop_wire::dialect::vertex;

use super::base_url::{BaseUrl, CODE_ASSIST, Service, Setting, Untouched};
use super::surroundings::{Surroundings, read_text};

pub struct Variable {
    pub name: &'static str,
    pub service: Service,
    /// What its SDKs use if it is not set. With none, it is replaced only if it is set.
    pub usual: Option<String>,
    pub holds_version: bool,
}

/// Where programs load further variables from, in their folder or one above it.
const ENV_FILES: [&str; 3] = [".env", ".env.local", ".gemini/.env"];

pub fn known_variables(around: &Surroundings) -> Vec<Variable> {
    let row = |name, service, usual: Option<&str>, holds_version| Variable {
        name,
        service,
        usual: usual.map(str::to_owned),
        holds_version,
    };
    let vendors = |dialect: Dialect, service| {
        let vendor = dialect.vendor();
        row(vendor.url_variable, service, Some(vendor.base_url), vendor.base_url.ends_with("/v1"))
    };
    let bedrock = Some(around.bedrock_url.as_str());
    vec![
        vendors(Dialect::Anthropic, Service::Anthropic),
        vendors(Dialect::OpenaiChat, Service::Openai),
        vendors(Dialect::Gemini, Service::Gemini),
        vendors(Dialect::Ollama, Service::Ollama),
        row(Dialect::BedrockConverse.vendor().url_variable, Service::Bedrock, bedrock, false),
        row("ANTHROPIC_BEDROCK_BASE_URL", Service::Bedrock, bedrock, false),
        row("GOOGLE_VERTEX_BASE_URL", Service::Vertex, Some(vertex::HOST), false),
        row("ANTHROPIC_VERTEX_BASE_URL", Service::Vertex, Some(&format!("{}/v1", vertex::HOST)), true),
        row("CODE_ASSIST_ENDPOINT", Service::CodeAssist, Some(CODE_ASSIST), false),
        // LangChain and LiteLLM have names of their own.
        row("OPENAI_API_BASE", Service::Openai, None, true),
        row("ANTHROPIC_API_BASE", Service::Anthropic, None, false),
        row("ANTHROPIC_API_URL", Service::Anthropic, None, false),
    ]
}

impl Variable {
    /// What a program would use now, if anything.
    pub fn base_url(&self, around: &Surroundings) -> Option<Result<BaseUrl, Untouched>> {
        let url = match around.variable(self.name) {
            Some(host) if self.service == Service::Ollama => ollama_url(host.trim()),
            Some(url) => url.to_owned(),
            None => self.usual.clone()?,
        };
        let found = BaseUrl::new(Setting::Variable(self.name), self.service, &url, self.holds_version);
        let is_named = self.service == Service::Bedrock && around.is_bedrock_named;
        let is_usual = around.variable(self.name).is_none() && !is_named;
        let found = found.map(|found| BaseUrl { is_usual, ..found });
        Some(found.ok_or_else(|| Untouched { variable: self.name, because: "it is no HTTP address".into() }))
    }

    /// Why setting it could take a program away from a server that it has been told of in some other way.
    pub fn rival(&self, around: &Surroundings, files: &EnvFiles) -> Option<String> {
        if around.variable(self.name).is_some() || self.usual.is_none() {
            return None;
        }
        // A loader of such a file lets the environment win, and we cannot tell whether the program has one.
        let in_file = |name: &str| files.find(name).map(|(path, _)| format!("{} sets {name}", path.display()));
        let is_set = |name: &str| around.variable(name).map(|_| format!("{name} is set")).or_else(|| in_file(name));
        let is_on = |name: &str| {
            let value = around.variable(name).or_else(|| Some(files.find(name)?.1))?;
            (value == "1" || value.eq_ignore_ascii_case("true")).then(|| format!("{name} is on"))
        };
        in_file(self.name).or_else(|| match self.service {
            Service::Openai => is_set("OPENAI_API_BASE"),
            // Google's Python SDK would then send Vertex AI's requests to the Gemini API's base URL.
            Service::Gemini => is_on("GOOGLE_GENAI_USE_VERTEXAI").or_else(|| is_on("GOOGLE_GENAI_USE_ENTERPRISE")),
            // AWS's SDKs refuse an endpoint together with these.
            Service::Bedrock => is_on("AWS_USE_FIPS_ENDPOINT")
                .or_else(|| is_on("AWS_USE_DUALSTACK_ENDPOINT"))
                .or_else(|| in_file("AWS_ENDPOINT_URL")),
            _ => None,
        })
    }
}

/// Ollama takes a bare host, and its own port then goes without saying.
fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (address, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let address = if address.starts_with(':') { &format!("127.0.0.1{address}") } else { address };
    // As a server's setting it means every address, and as a client's this machine.
    let address = address.strip_prefix("0.0.0.0").map_or(address.to_owned(), |port| format!("127.0.0.1{port}"));
    format!("http://{address}{}{path}", if has_port { "" } else { ":11434" })
}

/// The `.env` files that a program may load, each with its text, the nearest first.
pub struct EnvFiles(Vec<(PathBuf, String)>);

impl EnvFiles {
    pub fn read(around: &Surroundings) -> Self {
        let folders = around.folder.ancestors().chain([around.home.as_path()]);
        let paths = folders.flat_map(|folder| ENV_FILES.map(|name| folder.join(name)));
        Self(paths.map(|path| (path.clone(), read_text(&path))).collect())
    }

    /// The first file that gives this variable a value, and that value.
    pub fn find(&self, name: &str) -> Option<(&PathBuf, &str)> {
        self.0.iter().find_map(|(path, text)| {
            let pairs = text.lines().filter_map(|line| line.trim().trim_prefix("export ").split_once('='));
            let values = pairs.filter(|(key, _)| key.trim() == name);
            let mut values = values.map(|(_, value)| value.trim().trim_matches(['"', '\'']));
            Some((path, values.find(|value| !value.is_empty())?))
        })
    }
}
