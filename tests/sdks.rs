//! The vendors' own Python clients, against the tap and against `serve`. `scripts/test` installs them.

use std::path::PathBuf;
use std::process::Stdio;

use blockstop_wire::Dialect;
use serde_json::Value;

use crate::support::provider::{Answer, End};
use crate::support::sigv4::{CREDENTIALS, KEY_ID, SECRET, TOKEN, is_well_signed};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::support::{isolated, program};
use crate::tap_command::tapped;
use crate::{assert_holds, assert_lacks};

const KEY: &str = "sk-official-0123456789";
const CLIENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/client.py");
const BEDROCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/bedrock.py");

pub fn python() -> PathBuf {
    program("blockstop").parent().unwrap().with_file_name("sdks/bin/python")
}

async fn sdk(world: &World, urls: &[&str], credentials: &[(&str, &str)]) -> Vec<Value> {
    let mut command = isolated(python(), &world.home());
    command.arg(CLIENT).arg(world.dialect.name()).args(urls);
    let output = run(command.env("TEST_KEY", KEY).envs(credentials.iter().copied()).stdout(Stdio::piped())).await;
    assert_eq!(output.code, 0, "{}", output.err);
    output.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn assert_broken(result: &Value) {
    let error = result["error"].as_str().unwrap_or_default();
    assert!(["RemoteProtocolError", "Response ended prematurely"].iter().any(|name| error.contains(name)), "{result}");
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn each_sdk_sees_through_the_tap_what_it_sees_without_it_and_a_real_break_from_serve() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let narration = ["東京", " in", " one", " long", " day"].into_iter().fold(Reply::new(), Reply::says);
        let spoken = narration.writes("plan.md", "Asakusa early, then the river").speak(dialect);
        let cut_at = spoken.events[..spoken.stop - 3].concat().len() + 9;
        world.put("reply", spoken.bytes());
        world.provider.overlook_rules();
        let (_tap, tap) = world.listen(&["tap", "--upstream", &world.provider.url]).await;
        let (_whole, whole) = world.listen(&["serve", "folder/reply"]).await;
        let (_cut, cut) = world.listen(&["serve", "folder/reply", "--cut-at", &cut_at.to_string()]).await;
        let (_error, error) = world.listen(&["serve", "folder/reply", "--error-at", "input"]).await;
        for answer in [
            (&spoken).into(),
            Answer::cut(&spoken, cut_at, End::Close),
            Answer::error(429, "rate_limit_error", "Slow down"),
        ] {
            world.provider.will(answer.clone()).will(answer);
        }

        let direct = world.provider.url.as_str();
        let urls = [direct, &tap, direct, &tap, direct, &tap, &whole, &cut, &error];
        let results = sdk(
            &world,
            &urls,
            &[("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE12345"), ("AWS_SECRET_ACCESS_KEY", "secret-example")],
        )
        .await;
        for pair in results[..6].chunks(2) {
            assert_eq!((&pair[0]["error"], &pair[0]["seen"]), (&pair[1]["error"], &pair[1]["seen"]), "{dialect:?}");
        }
        assert!(results[0]["error"].is_null() && results[0]["seen"].as_array().unwrap().len() > 6, "{}", results[0]);
        assert_broken(&results[3]);
        assert_eq!((&results[6], &results[7]), (&results[0], &results[2]));
        assert_holds!(results[8]["error"], if dialect == Dialect::Ollama { "server busy" } else { "Overloaded" });

        let requests = world.provider.requests();
        let varying = ["host", "connection", "accept", "amz-sdk-invocation-id", "user-agent", "x-amz-date"];
        let sent = |at: usize| {
            let mut request = requests[at].clone();
            request.headers.retain(|name, value| !varying.contains(&name.as_str()) && !value.starts_with("AWS4"));
            (request.path, request.headers, request.text)
        };
        assert_eq!(sent(0), sent(1));
        let endings: Vec<_> =
            world.tapped(3).await.into_iter().map(|row| (row.summary.broken, row.summary.model)).collect();
        assert!(
            endings
                .iter()
                .zip([false, true, true])
                .all(|((broken, model), wanted)| *broken == wanted && model.contains("test-model")),
            "{endings:?}"
        );
        assert_lacks!(world.stored_bytes(), KEY);
    }
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn a_tap_with_no_credentials_passes_a_signed_request_on_with_a_finding_and_stores_none() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    world.provider.overlook_rules();
    let (_tap, url) = world.listen(&["tap", "--upstream", &world.provider.url]).await;
    let credentials = [
        ("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE12345"),
        ("AWS_SECRET_ACCESS_KEY", "secret-example"),
        ("AWS_SESSION_TOKEN", KEY),
    ];
    sdk(&world, &[&url], &credentials).await;
    let row = world.tapped(1).await.remove(0);
    assert_eq!(row.summary.findings.iter().map(|code| code.name()).collect::<Vec<_>>(), ["signed-request"]);
    assert_holds!(world.client.inspector.curl(row.id).unwrap(), "--aws-sigv4", "${AWS_SESSION_TOKEN:?}");
    assert_lacks!(world.stored_bytes(), KEY, "AKIDEXAMPLE12345", "Signature=");
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn boto3_sends_a_bedrock_api_key_through_the_tap_with_the_line_that_the_tap_offers() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let spoken = Reply::new().reads("in.txt").speak(world.dialect);
    world.provider.will(&spoken).will(Answer::cut(&spoken, spoken.before_stop(), End::Close));
    let (_, line) = world.tap().settings.into_iter().find(|(vendor, _)| *vendor == "Bedrock").unwrap();
    let variables: Vec<_> =
        line.split(' ').filter_map(|pair| pair.split_once('=')).chain([("AWS_BEARER_TOKEN_BEDROCK", KEY)]).collect();
    let results = sdk(&world, &["", ""], &variables).await;
    assert_eq!(
        (&results[0]["error"], results[0]["seen"].as_array().unwrap().len()),
        (&Value::Null, spoken.events.len())
    );
    assert_broken(&results[1]);
    assert_eq!(world.provider.last().headers["authorization"], format!("Bearer {KEY}"));
    assert!(world.tapped(2).await[0].summary.findings.is_empty());
    assert_lacks!(world.stored_bytes(), KEY);
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn each_sdk_finds_the_tap_that_runs_it() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        world.provider.will_say(Reply::new().reads("in.txt"));
        let python = python();
        let command = [python.to_str().unwrap(), CLIENT, dialect.name(), ""];
        let mut tap = tapped(&world, &["--upstream", &world.provider.url], &command);
        let output = run(tap.env("TEST_KEY", KEY).envs(CREDENTIALS)).await;
        assert_holds!(output.out, r#""error": null"#);
        assert_holds!(output.err, "python client.py", "1 request · 1 call");
        assert_eq!(Dialect::for_path(world.provider.last().path.trim_suffix("?alt=sse")), Some(dialect));
        assert_lacks!(world.stored_bytes(), KEY, KEY_ID, SECRET, TOKEN);
    }
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs"]
async fn boto3s_requests_reach_an_upstream_that_checks_their_signatures_and_a_strangers_do_not() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let provider = &world.provider;
    provider.refuses(Answer::error(403, "InvalidSignatureException", "Badly signed"), |request| {
        !is_well_signed(request, "ap-south-1")
    });
    provider.refuses(Answer::http(200, "application/json", "{}"), |request| !request.path.ends_with("stream"));
    let python = python();
    let arn = "arn:aws:bedrock:ap-south-1:123456789012:inference-profile/apac.test-model-v1:0";
    let boto3 = [python.to_str().unwrap(), BEDROCK, "ap-south-1", "us.test-model:0", arn];
    let options = ["--upstream", &provider.url];

    let output = run(tapped(&world, &options, &boto3).envs(CREDENTIALS)).await;
    assert_eq!((&*output.out, provider.requests().len()), ("ok\nok\n", 8), "{}", output.err);
    assert_lacks!(output.err, "signed-request");

    let stranger = [&["env", "AWS_SECRET_ACCESS_KEY=a-guess"], &boto3[..]].concat();
    let output = run(tapped(&world, &options, &stranger).envs(CREDENTIALS)).await;
    assert_holds!(output.out, "(AccessDeniedException)", "its signature does not match");
    assert_eq!(provider.requests().len(), 8);
    assert_lacks!(world.stored_bytes(), KEY_ID, SECRET, TOKEN, "Signature=");
}
