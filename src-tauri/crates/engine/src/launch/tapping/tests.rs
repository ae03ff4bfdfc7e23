//! From a user's settings to the URL that a request would be sent to. Nothing is sent.

use std::path::Path;

use super::*;
use crate::launch::discovery::discover;
use crate::launch::pointing::{Address, PointedCommand, point};
use crate::launch::surroundings::parse_json;

struct Run {
    pointed: PointedCommand,
    routes: Routes,
    untouched: Vec<&'static str>,
}

#[derive(Default)]
struct Setup<'a> {
    command: &'a [&'a str],
    upstream: Option<&'a str>,
    variables: &'a [(&'a str, &'a str)],
    /// Below the home folder. The command runs in `work`.
    files: &'a [(&'a str, &'a str)],
}

impl Setup<'_> {
    fn run(self) -> Run {
        let home = tempfile::tempdir().unwrap();
        for (name, text) in self.files {
            let path = home.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let around = Surroundings {
            variables: self.variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
            folder: home.path().join("work"),
            home: home.path().into(),
            bedrock_url: "https://bedrock-runtime.us-west-2.amazonaws.com".into(),
            is_bedrock_named: false,
        };
        let command: Vec<_> = self.command.iter().map(OsString::from).collect();
        let upstream = self.upstream.map(|url| Url::parse(url).unwrap());
        let found = discover(&command, &around, upstream.as_ref());
        Run {
            pointed: point(&command, &found.base_urls, &Address { port: 1, roots: None, forwards: true }, &around)
                .unwrap(),
            routes: plan(&command, &found.base_urls, upstream.as_ref(), &around).routes,
            untouched: found.untouched.iter().map(|untouched| untouched.variable).collect(),
        }
    }
}

impl Run {
    fn variable(&self, name: &str) -> Option<&str> {
        self.pointed.variables.iter().find(|(other, _)| other == name)?.1.to_str()
    }

    fn follow(&self, base_url: &str, path: &str, region: Option<&str>) -> String {
        let (_, prefix) = base_url.split_once("127.0.0.1:1").unwrap();
        let mut request = http::Request::post(format!("{prefix}{path}")).header("x-amz-date", "20270102T030405Z");
        if let Some(region) = region {
            let scope = format!("Credential=A/20270102/{region}/bedrock/aws4_request");
            request = request.header("authorization", format!("AWS4-HMAC-SHA256 {scope}, SignedHeaders=, Signature="));
        }
        self.routes.find(&request.body(()).unwrap().into_parts().0).unwrap().1.into()
    }

    fn sends(&self, variable: &str, path: &str) -> String {
        self.follow(self.variable(variable).unwrap(), path, None)
    }

    fn codex_sends(&self, key: &str) -> String {
        let value = self.pointed.words.iter().rev().find_map(|word| word.to_str()?.strip_prefix(key));
        self.follow(value.unwrap().trim_matches(['=', '"']), "/responses", None)
    }
}

const ANTHROPIC: (&str, &str) = ("ANTHROPIC_BASE_URL", "/v1/messages");
const OPENAI: (&str, &str) = ("OPENAI_BASE_URL", "/responses");
const GEMINI: (&str, &str) = ("GOOGLE_GEMINI_BASE_URL", "/v1beta/models");

#[test]
fn with_no_setting_each_api_goes_to_its_own_vendor() {
    let run = Setup::default().run();
    for ((variable, path), url) in [
        (ANTHROPIC, "https://api.anthropic.com/v1/messages"),
        (("ANTHROPIC_BASE_URL", "/messages?beta=true"), "https://api.anthropic.com/v1/messages?beta=true"),
        (("ANTHROPIC_BASE_URL", "/../openai/v1/responses"), "https://api.anthropic.com/openai/v1/responses"),
        (("ANTHROPIC_BASE_URL", "//other.test/"), "https://api.anthropic.com//other.test/"),
        (OPENAI, "https://api.openai.com/v1/responses"),
        (GEMINI, "https://generativelanguage.googleapis.com/v1beta/models"),
        (("OLLAMA_HOST", "/api/chat"), "http://127.0.0.1:11434/api/chat"),
        (("ANTHROPIC_BEDROCK_BASE_URL", "/model"), "https://bedrock-runtime.us-west-2.amazonaws.com/model"),
        (
            ("ANTHROPIC_VERTEX_BASE_URL", "/locations/eu/m"),
            "https://aiplatform.eu.rep.googleapis.com/v1/locations/eu/m",
        ),
        (
            ("GOOGLE_VERTEX_BASE_URL", "/locations/us-east5"),
            "https://us-east5-aiplatform.googleapis.com/locations/us-east5",
        ),
        (("GOOGLE_VERTEX_BASE_URL", "/locations/a.test/m"), "https://aiplatform.googleapis.com/locations/a.test/m"),
    ] {
        assert_eq!(run.sends(variable, path), url);
    }
}

#[test]
fn a_signature_picks_among_bedrocks_own_hosts_unless_one_was_named() {
    let host = |run: &Run, region| run.follow(run.variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME").unwrap(), "/", region);
    let usual = Setup::default().run();
    assert_eq!(host(&usual, Some("eu-west-1")), "https://bedrock-runtime.eu-west-1.amazonaws.com/");
    assert_eq!(host(&usual, Some("bucket.s3.us-east-1")), "https://bedrock-runtime.us-west-2.amazonaws.com/");
    let named = "https://bedrock-runtime.ap-south-1.amazonaws.com/";
    assert_eq!(host(&Setup { upstream: Some(named), ..Setup::default() }.run(), Some("eu-west-1")), named);
}

#[test]
fn an_upstream_on_a_vendors_host_gets_that_vendors_api_alone() {
    let variables = &[("OPENAI_BASE_URL", "https://gateway.test/api"), ("ANTHROPIC_BASE_URL", "https://other.test")];
    for upstream in ["https://api.anthropic.com", "http://API.anthropic.com.:8080/v1"] {
        let run = Setup { upstream: Some(upstream), variables, ..Setup::default() }.run();
        assert!(run.sends(ANTHROPIC.0, ANTHROPIC.1).contains("//api.anthropic.com"));
        assert_eq!(run.sends(OPENAI.0, OPENAI.1), "https://gateway.test/api/responses");
        assert_eq!(run.sends(GEMINI.0, GEMINI.1), "https://generativelanguage.googleapis.com/v1beta/models");
    }
    for upstream in ["https://us-east5-aiplatform.googleapis.com", "https://chatgpt.com", "https://ollama.com"] {
        let run = Setup { upstream: Some(upstream), ..Setup::default() }.run();
        assert_eq!(run.sends(ANTHROPIC.0, ANTHROPIC.1), "https://api.anthropic.com/v1/messages");
    }
}

#[test]
fn any_other_upstream_gets_every_api_with_its_version_once() {
    for (upstream, base) in [("https://gateway.test", ""), ("https://gateway.test/api/v1/", "/api")] {
        let variables = &[("OPENAI_BASE_URL", "https://other.test")];
        let run = Setup { upstream: Some(upstream), variables, ..Setup::default() }.run();
        let sent = [ANTHROPIC, OPENAI, GEMINI].map(|(variable, path)| run.sends(variable, path));
        let paths = ["/v1/messages", "/v1/responses", "/v1beta/models"];
        assert_eq!(sent, paths.map(|path| format!("https://gateway.test{base}{path}")));
    }
}

#[test]
fn a_base_url_keeps_its_password_and_query_and_ollamas_its_short_forms() {
    let run = Setup { variables: &[("OPENAI_BASE_URL", "https://me:pw@a.test/x?v=1")], ..Setup::default() }.run();
    assert_eq!(run.variable("OPENAI_BASE_URL"), Some("http://me:pw@127.0.0.1:1/openai/x?v=1"));
    for (host, url) in [("box", "box:11434"), ("0.0.0.0", "127.0.0.1:11434"), (":80/a", "127.0.0.1/a")] {
        let run = Setup { variables: &[("OLLAMA_HOST", host)], ..Setup::default() }.run();
        assert_eq!(run.sends("OLLAMA_HOST", "/api"), format!("http://{url}/api"));
    }
}

#[test]
fn a_variable_is_not_set_where_that_could_take_a_gateways_key_to_the_vendor() {
    let files = &[("work/.env", "# ANTHROPIC_BASE_URL=x\nexport OPENAI_BASE_URL='https://gateway.test'")];
    let in_file = Setup { files, ..Setup::default() }.run();
    let by_alias = Setup { variables: &[("OPENAI_API_BASE", "https://gateway.test")], ..Setup::default() }.run();
    for run in [&in_file, &by_alias] {
        assert_eq!((run.variable("OPENAI_BASE_URL"), &run.untouched[..]), (None, &["OPENAI_BASE_URL"][..]));
    }
    assert_eq!(by_alias.sends("OPENAI_API_BASE", "/responses"), "https://gateway.test/responses");
    let named = Setup { files, upstream: Some("https://named.test"), ..Setup::default() }.run();
    assert_eq!(named.sends(OPENAI.0, OPENAI.1), "https://named.test/v1/responses");
}

#[test]
fn codex_goes_where_its_sign_in_its_providers_and_its_profile_lead() {
    let codex = |command, files| Setup { command, files, ..Setup::default() }.run();
    let with_key = codex(&["codex"], &[(".codex/auth.json", r#"{"OPENAI_API_KEY": "k"}"#)]);
    assert_eq!(with_key.codex_sends("openai_base_url"), "https://api.openai.com/v1/responses");
    let signed_in = codex(&["codex"], &[(".codex/auth.json", r#"{"auth_mode": "chatgpt", "tokens": {}}"#)]);
    assert_eq!(signed_in.codex_sends("openai_base_url"), "https://chatgpt.com/backend-api/codex/responses");
    let files = &[
        (".codex/config.toml", "model_provider = 'own'\n[model_providers.own]\nbase_url = 'https://own.test/v1'"),
        (".codex/work.config.toml", "openai_base_url = 'https://work.test'"),
    ];
    let configured = codex(&["codex", "-p", "work"], files);
    assert_eq!(configured.codex_sends("model_providers.own.base_url"), "https://own.test/v1/responses");
    assert_eq!(configured.codex_sends("openai_base_url"), "https://work.test/responses");
}

#[test]
fn claude_code_keeps_the_server_in_the_users_settings_and_is_not_sent_to_a_projects() {
    let settings = r#"{"env": {"ANTHROPIC_BASE_URL": "https://gateway.test"}}"#;
    let claude = |path| Setup { command: &["claude"], files: &[(path, settings)], ..Setup::default() }.run();
    let run = claude(".claude/settings.json");
    let given = parse_json(&std::fs::read_to_string(Path::new(&run.pointed.words[2])).unwrap());
    let url = given["env"]["ANTHROPIC_BASE_URL"].as_str().unwrap();
    assert_eq!(run.follow(url, "/v1/messages", None), "https://gateway.test/v1/messages");
    assert_eq!(run.sends(ANTHROPIC.0, ANTHROPIC.1), "https://api.anthropic.com/v1/messages");

    let run = claude("work/.claude/settings.json");
    assert_eq!((run.pointed.words.len(), &run.untouched[..]), (1, &["ANTHROPIC_BASE_URL"][..]));
}

#[test]
fn opencodes_providers_keep_their_servers_and_the_users_own_content_stays() {
    let provider = |url: &str| format!(r#"{{"provider": {{"own": {{"options": {{"baseURL": "{url}"}}}}}}}} // own"#);
    let (users, projects) = (provider("https://user.test"), provider("{env:OWN}"));
    let run = Setup {
        files: &[(".config/opencode/opencode.json", &users), ("work/opencode.jsonc", &projects)],
        variables: &[("OWN", "https://project.test/v1"), ("OPENCODE_CONFIG_CONTENT", r#"{"model": "m"}"#)],
        ..Setup::default()
    }
    .run();
    let content = parse_json(run.variable("OPENCODE_CONFIG_CONTENT").unwrap());
    let url = content["provider"]["own"]["options"]["baseURL"].as_str().unwrap();
    assert_eq!(run.follow(url, "/messages", None), "https://project.test/v1/messages");
    assert_eq!(content["model"], "m");
}

#[test]
fn the_gemini_cli_signs_in_as_it_would_have() {
    let way = |variables, files| {
        Setup { variables, files, ..Setup::default() }.run().variable("GEMINI_CLI_AUTH_OVERRIDE").map(str::to_owned)
    };
    let saved = [(".gemini/settings.json", r#"{"security": {"auth": {"selectedType": "oauth-personal"}}}"#)];
    assert_eq!(way(&[("GEMINI_API_KEY", "k")], &[]).as_deref(), Some("gemini-api-key"));
    assert_eq!(way(&[("GEMINI_API_KEY", "k")], &saved), None);
    assert_eq!(way(&[("GEMINI_API_KEY", "k"), ("GOOGLE_GENAI_USE_VERTEXAI", "true")], &[]), None);
}
