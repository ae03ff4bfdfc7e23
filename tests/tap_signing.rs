//! The tap signs a Bedrock request again, and only for a client that holds the user's credentials itself.

use std::collections::HashMap;

use blockstop_wire::Dialect;

use crate::support::client::client;
use crate::support::sigv4::{CREDENTIALS, KEY_ID, SECRET, Signing, TOKEN, is_well_signed};
use crate::support::world::World;
use crate::tap::codes;
use crate::{assert_holds, assert_lacks};

const PATH: &str = "/model/arn%3Aaws%3Abedrock%3Aeu-west-1%3A1%3Ainference-profile%2Feu.m-v1%3A0/converse-stream";
const BODY: &str = r#"{"messages": [{"role": "user", "content": [{"text": "東京"}]}]}"#;

/// How a client departs from a good request.
#[derive(Clone, Copy)]
struct Client<'a> {
    key_id: &'a str,
    secret: &'a str,
    token: &'a str,
    service: &'a str,
    covered: &'a str,
    stamp: Option<&'a str>,
    host: Option<&'a str>,
    sent_path: &'a str,
    sent_body: &'a str,
}

const GOOD: Client = Client {
    key_id: KEY_ID,
    secret: SECRET,
    token: TOKEN,
    service: "bedrock",
    covered: "content-type;host;x-amz-date;x-amz-security-token",
    stamp: None,
    host: None,
    sent_path: PATH,
    sent_body: BODY,
};

impl Client<'_> {
    async fn send(self, url: &str) -> (u16, String) {
        let Self { key_id, secret, service, covered, .. } = self;
        let now = std::process::Command::new("date").args(["-u", "+%Y%m%dT%H%M%SZ"]).output().unwrap().stdout;
        let headers = [
            ("content-type", "application/json"),
            ("host", self.host.unwrap_or(url.trim_prefix("http://"))),
            ("x-amz-date", self.stamp.unwrap_or(str::from_utf8(&now).unwrap().trim())),
            ("x-amz-security-token", self.token),
        ];
        let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let region = "eu-west-1";
        let signing = Signing { path: PATH, headers: &headers, covered, body: BODY, region, service, key_id, secret };
        let request = client().post(format!("{url}{}", self.sent_path)).body(self.sent_body.to_owned());
        let request = request.header("authorization", signing.authorization()).headers((&headers).try_into().unwrap());
        let response = request.send().await.unwrap();
        (response.status().as_u16(), String::from_utf8_lossy_owned(response.bytes().await.unwrap().into()))
    }
}

async fn tap(world: &World, variables: &[(&str, &str)]) -> (tokio::process::Child, String) {
    world.provider.overlook_rules();
    let mut command = world.command(&["tap", "--upstream", &world.provider.url, "--port", "0"]);
    command.envs(variables.iter().copied());
    World::listening(command).await
}

#[tokio::test]
async fn the_users_own_signature_is_made_again_for_the_upstream_and_none_is_stored() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let (_tap, url) = tap(&world, &CREDENTIALS).await;
    assert_eq!(GOOD.send(&url).await.0, 200);
    let sent = world.provider.last();
    assert!(is_well_signed(&sent, "eu-west-1"), "{sent:?}");
    assert_eq!((&*sent.path, &*sent.text, &*sent.headers["x-amz-security-token"]), (PATH, BODY, TOKEN));
    assert_eq!(codes(&world.tapped(1).await[0]), [""; 0]);
    let signature = sent.headers["authorization"].rsplit('=').next().unwrap();
    assert_lacks!(world.stored_bytes(), KEY_ID, SECRET, TOKEN, signature, "Signature=");
}

#[tokio::test]
async fn a_signature_that_does_not_prove_the_credentials_for_this_request_is_refused() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let (_tap, url) = tap(&world, &CREDENTIALS).await;
    let cases = [
        (Client { secret: "a-guess", ..GOOD }, "does not match"),
        (Client { token: "another-session-0123", ..GOOD }, "does not match"),
        (Client { sent_body: "{}", ..GOOD }, "does not match"),
        (Client { sent_path: "/model/dearer/converse", ..GOOD }, "does not match"),
        (Client { key_id: "AKIDANOTHER12345", ..GOOD }, "another access key"),
        (Client { stamp: Some("20240102T030405Z"), ..GOOD }, "five minutes"),
        (Client { stamp: Some("2024010203040506"), ..GOOD }, "cannot be read"),
        (Client { host: Some("127.0.0.1:9"), ..GOOD }, "another address"),
        (Client { covered: "x-amz-date", ..GOOD }, "does not cover"),
    ];
    for (client, why) in cases {
        let (status, body) = client.send(&url).await;
        assert_eq!(status, 403, "{why}");
        assert_holds!(body, why);
    }
    assert_eq!(world.provider.requests().len(), 0);
    assert!(world.tapped(cases.len()).await.iter().all(|row| codes(row).contains(&"signed-request")));
    assert_lacks!(world.stored_bytes(), KEY_ID, "AKIDANOTHER12345", TOKEN, "another-session-0123", "Signature=");
}

#[tokio::test]
async fn nothing_is_signed_for_an_unsigned_request_or_another_service() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let (_tap, url) = tap(&world, &CREDENTIALS).await;
    client().post(format!("{url}{PATH}")).body(BODY).send().await.unwrap().bytes().await.unwrap();
    let unsigned = world.provider.last().headers;
    assert!(!unsigned.contains_key("authorization") && !unsigned.contains_key("x-amz-security-token"));

    Client { service: "s3", ..GOOD }.send(&url).await;
    assert_holds!(world.provider.last().headers["authorization"], "/s3/");
    assert_eq!(codes(&world.tapped(2).await[1]), ["signed-request"]);
}

#[tokio::test]
async fn credentials_that_change_in_the_profile_are_taken_up() {
    let world = World::speaking(Dialect::BedrockConverse).await;
    let profile = |key_id: &str| {
        let lines = format!("aws_access_key_id={key_id}\naws_secret_access_key={SECRET}\naws_session_token={TOKEN}");
        world.put("credentials", format!("[default]\n{lines}\n"));
    };
    profile("AKIDOLDER1234567");
    let (_tap, url) = tap(&world, &[("AWS_SHARED_CREDENTIALS_FILE", "folder/credentials")]).await;
    assert_eq!(GOOD.send(&url).await.0, 403);
    profile(KEY_ID);
    assert_eq!(GOOD.send(&url).await.0, 200);
    assert!(is_well_signed(&world.provider.last(), "eu-west-1"));
}
