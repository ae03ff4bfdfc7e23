//! `blockstop tap -- COMMAND`: each API's requests, and so its key, go where they would have gone without the tap.

use blockstop_wire::Dialect;

use crate::support::provider::Provider;
use crate::support::world::{World, run};
use crate::support::{isolated, program};
use crate::tap_command::{put_program, tapped};
use crate::{assert_holds, assert_lacks};

async fn provider(dialect: Dialect) -> Provider {
    let provider = Provider::start(dialect).await;
    provider.overlook_rules();
    provider
}

/// A line of shell that sends this key to `url`.
fn ask(key: &str, url: &str) -> String {
    format!(r#"curl -so /dev/null -H "authorization: Bearer {key}" -d "$ASKS" "{url}""#)
}

fn asked(provider: &Provider) -> Vec<String> {
    let requests = provider.requests().into_iter();
    requests.map(|request| format!("{} {}", request.headers["authorization"], request.path)).collect()
}

#[tokio::test]
async fn each_base_url_that_the_user_had_stays_its_apis_upstream_in_one_capture() {
    let world = World::new().await;
    let (openai, ollama) = (provider(Dialect::OpenaiChat).await, provider(Dialect::Ollama).await);
    let script = [
        ask("for-anthropic", "$ANTHROPIC_BASE_URL/v1/messages?beta=true"),
        ask("for-openai", "$OPENAI_BASE_URL/chat/completions"),
        ask("for-openai", "$OPENAI_BASE_URL/v1/messages"),
        ask("for-ollama", "$OLLAMA_HOST/api/chat"),
        format!("{} -w '%{{http_code}}'", ask("for-nobody", "${OLLAMA_HOST%/*}/v1/messages")),
    ];
    let mut tap = tapped(&world, &[], &["sh", "-c", &script.join("\n")]);
    tap.env("ANTHROPIC_BASE_URL", format!("{}/gateway/", world.provider.url)).env("OPENAI_BASE_URL", &openai.url);
    let output = run(tap.env("OLLAMA_HOST", ollama.url.trim_prefix("http://"))).await;
    assert_eq!(output.out, "404");
    assert_eq!(asked(&world.provider), ["Bearer for-anthropic /gateway/v1/messages?beta=true"]);
    assert_eq!(asked(&openai), ["Bearer for-openai /chat/completions", "Bearer for-openai /v1/messages"]);
    assert_eq!(asked(&ollama), ["Bearer for-ollama /api/chat"]);
    world.tapped(4).await;
    assert_lacks!(world.stored_bytes(), "for-anthropic", "for-openai", "for-ollama");
}

#[tokio::test]
async fn the_command_bypasses_a_proxy_that_the_tap_still_uses() {
    let world = World::new().await;
    let script = format!("{}; echo $no_proxy $NO_PROXY", ask("k", "$ANTHROPIC_BASE_URL/v1/messages"));
    let mut tap = tapped(&world, &["--upstream", "http://gateway.invalid"], &["sh", "-c", &script]);
    let output = run(tap.env("http_proxy", &world.provider.url).env("NO_PROXY", "inner.invalid")).await;
    assert_eq!(output.out, "inner.invalid,127.0.0.1 inner.invalid,127.0.0.1\n");
    assert_eq!(asked(&world.provider), ["Bearer k http://gateway.invalid/v1/messages"]);
}

/// Like Codex, it goes by the last `-c` that names a base URL.
fn put_codex(world: &World) -> String {
    let find = r#"for word; do case $word in openai_base_url=*) url=$(echo "${word#*=}" | tr -d '"');; esac; done"#;
    put_program(world, "bin/codex", &format!("{find}\necho $#\ntest -z \"$url\" || {}", ask("k", "$url/responses")))
}

fn path_with_agents(world: &World) -> String {
    format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap())
}

#[tokio::test]
async fn codex_is_pointed_at_the_tap_however_it_is_started_and_keeps_its_configured_server() {
    let world = World::speaking(Dialect::OpenaiResponses).await;
    let (codex, npx) = (put_codex(&world), put_program(&world, "bin/npx", r#"shift 2; exec codex "$@""#));
    let config = format!("openai_base_url = \"{}/own\"\n", world.provider.url);
    world.put("codex/config.toml", &config);
    let given = format!("openai_base_url={}/given", world.provider.url);
    let start = async |command: &[&str]| {
        let mut tap = tapped(&world, &[], command);
        run(tap.env("CODEX_HOME", world.path("codex")).env("PATH", path_with_agents(&world))).await
    };
    for (command, words, path) in [
        (&[&*codex, "Fix it"][..], "3\n", "/own/responses"),
        (&[&npx, "-y", "@openai/codex", "Fix it"], "3\n", "/own/responses"),
        (&["sh", "-c", "codex 'Fix it'"], "3\n", "/own/responses"),
        (&["codex", "exec", "-c", &given, "Fix it"], "6\n", "/given/responses"),
    ] {
        let output = start(command).await;
        assert_eq!((&*output.out, &*world.provider.last().path), (words, path), "{command:?}");
        assert_holds!(output.err, "codex · Fix it", "1 request");
    }
    for other_settings in ["CODEX_HOME=/elsewhere codex", "codex --profile=work"] {
        assert_holds!(start(&["sh", "-c", other_settings]).await.err, "No request came");
    }
    assert_eq!(world.file("codex/config.toml").unwrap(), config);
}

#[tokio::test]
async fn a_tap_inside_a_tap_records_in_both() {
    let world = World::new().await;
    put_codex(&world);
    let (inner, script) = (program("blockstop"), format!("{}; codex", ask("k", "$ANTHROPIC_BASE_URL/v1/messages")));
    let command = [inner.to_str().unwrap(), "tap", "--", "sh", "-c", &script];
    let output =
        run(tapped(&world, &["--upstream", &world.provider.url], &command).env("PATH", path_with_agents(&world))).await;
    assert_eq!(asked(&world.provider), ["Bearer k /v1/messages", "Bearer k /v1/responses"]);
    assert_eq!(output.err.matches("2 requests").count(), 2, "{}", output.err);
}

#[tokio::test]
async fn of_awss_endpoints_only_the_bedrock_runtimes_is_set_and_the_profiles_stays_the_upstream() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let endpoint = format!("[services own]\nbedrock_runtime =\n  endpoint_url = {}/vpc\n", world.provider.url);
    world.put("aws", format!("[default]\nservices = own\n{endpoint}"));
    world.put("roots.pem", "# the user's own roots\n");
    let asks = ask("k", "$AWS_ENDPOINT_URL_BEDROCK_RUNTIME/model/m/converse-stream");
    let script = format!(
        r#"env | grep -o '^AWS_ENDPOINT[A-Z_]*'; tail -n 1 "$AWS_CA_BUNDLE"; {asks} --cacert "$AWS_CA_BUNDLE""#
    );
    // The profile is tried with no request first, so that none can go to AWS's own host.
    let mut look = isolated(program("blockstop"), &world.home());
    look.args(["tap", "--", "printenv", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"]).env("AWS_CONFIG_FILE", world.path("aws"));
    assert!(run(&mut look).await.out.ends_with("/vpc\n"));

    let mut tap = tapped(&world, &[], &["sh", "-c", &script]);
    tap.env("AWS_CONFIG_FILE", world.path("aws")).env("AWS_CA_BUNDLE", world.path("roots.pem"));
    let output = run(tap.env("AWS_BEARER_TOKEN_BEDROCK", "k")).await;
    assert_eq!(output.out, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME\n# the user's own roots\n");
    assert_eq!(asked(&world.provider), ["Bearer k /vpc/model/m/converse-stream"]);
}
