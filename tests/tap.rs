//! The tap: what passes, and what is recorded.

use std::io::Write;

use blockstop_app::capture_table::CaptureRow;
use blockstop_app::chat::watcher::Watcher;
use blockstop_app::inspector::source::TextSource;
use blockstop_app::traffic::capture_list;
use blockstop_engine::trash::Deletable;
use blockstop_view::moment::Seek;
use blockstop_wire::Dialect;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::client::{ASKS, client, post, read};
use crate::support::eventually;
use crate::support::provider::{Answer, End};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

pub fn codes(row: &CaptureRow) -> Vec<&'static str> {
    row.summary.findings.iter().map(|code| code.name()).collect()
}

#[tokio::test]
async fn each_chunk_passes_before_the_next_is_sent_and_shows_live() {
    let world = World::new().await;
    let spoken = Reply::new().writes("a.txt", "some longer content").speak(world.dialect);
    world.provider.will(Answer::in_turns(spoken.content_type, &spoken.events).header("x-custom", "kept"));
    let tap = world.tap();
    let mut response = post(&tap.url, ASKS).send().await.unwrap();
    assert_eq!(response.headers()["x-custom"], "kept");
    for (at, event) in spoken.events.iter().enumerate() {
        assert_eq!(response.chunk().await.unwrap().unwrap(), event);
        if at == 2 {
            let live = async || {
                world
                    .rows(tap.capture?)
                    .pop()
                    .filter(|row| row.summary.ending.is_none() && !row.summary.calls.is_empty())
            };
            let exchange = eventually("the live row", live).await.id;
            assert_eq!(world.lines(TextSource::Raw { exchange, block: 0 }, 80), [r#"{"path":"a.t"#]);
        }
        world.provider.release();
    }
    assert_eq!(response.chunk().await.unwrap(), None);
    assert_eq!(world.tapped(1).await[0].summary.ending.as_deref(), Some("tool_use"));
    assert_eq!(world.provider.last().text, ASKS);
}

#[tokio::test]
async fn a_drop_on_either_side_is_a_drop_on_the_other() {
    let world = World::new().await;
    // More than a socket's buffers hold, so that the break cannot overtake the bytes.
    let spoken = Reply::text(&"x".repeat(9_000_000)).reads("some/path.txt").speak(world.dialect);
    let (tap, cut) = (world.tap(), spoken.after("som"));
    for (end, broken) in [(End::Close, true), (End::Clean, false)] {
        world.provider.will(Answer::cut(&spoken, cut, end));
        let got = read(post(&tap.url, ASKS)).await;
        assert!(got.body() == spoken.bytes()[..cut] && got.broken == broken, "{end:?}");
    }
    world.provider.will(Answer::cut(&spoken, 100, End::Hang));
    post(&tap.url, ASKS).send().await.unwrap().chunk().await.unwrap();
    world.provider.hung_up().await;
    let rows = world.tapped(3).await;
    assert_eq!(codes(&rows[0]), ["connection-dropped", "input-cut"]);
    assert_holds!(
        world.client.inspector.view(rows[2].id, Seek::Now).unwrap().findings[0].finding.message,
        "the client that hung up"
    );

    let dead = world.engine.listeners.tap("http://127.0.0.1:9", 0, Default::default(), drop).unwrap();
    assert_eq!(read(post(&dead.about().url, ASKS)).await.status, 0);
    assert!(world.tapped(1).await[0].summary.broken);
}

#[tokio::test]
async fn what_cannot_be_decoded_passes_untouched_and_other_traffic_is_not_called_broken() {
    let world = World::new().await;
    let tap = world.tap();
    let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(100_000).collect();
    let huge = [&b"data: "[..], &vec![b'x'; 33 << 20], b"\n\n"].concat();
    for (body, encoding) in [(&noise, "identity"), (&noise, "gzip"), (&noise, "compress"), (&huge, "identity")] {
        world.provider.will(Answer::http(200, "text/event-stream", body.clone()).header("content-encoding", encoding));
        let got = read(post(&tap.url, ASKS)).await;
        assert!(got.body() == *body && !got.broken);
    }
    world.provider.will(Answer::http(200, "application/json", r#"{"data": []}"#)).will(Answer::http(
        200,
        "application/json",
        "{\"input_tokens\": 9}",
    ));
    world.provider.will(Answer::http(307, "text/plain", "").header("location", "http://127.0.0.1:9/"));
    read(client().get(format!("{}/v1/models?limit=1", tap.url))).await;
    read(client().post(format!("{}/v1/messages/count_tokens", tap.url)).body(ASKS)).await;
    assert_eq!(read(post(&tap.url, ASKS)).await.status, 307);
    let rows = world.tapped(7).await;
    assert!(
        codes(&rows[1]).contains(&"not-recorded")
            && codes(&rows[2]).contains(&"not-recorded")
            && codes(&rows[3]) == ["limit-exceeded"]
    );
    assert_eq!(
        (rows[4].summary.model.as_str(), rows[4].summary.odd, rows[5].summary.odd),
        ("GET /v1/models", false, false)
    );
}

#[tokio::test]
async fn a_compressed_response_passes_compressed_and_is_recorded_readable() {
    let world = World::new().await;
    let (tap, plain) = (world.tap(), Reply::new().reads("東京.txt").speak(world.dialect).bytes());
    for encoding in ["gzip", "deflate", "br", "zstd"] {
        let mut packed = Vec::new();
        let mut packer: Box<dyn Write> = match encoding {
            "gzip" => Box::new(flate2::write::GzEncoder::new(&mut packed, Default::default())),
            "deflate" => Box::new(flate2::write::ZlibEncoder::new(&mut packed, Default::default())),
            "br" => Box::new(brotli::CompressorWriter::new(&mut packed, 4096, 5, 22)),
            _ => Box::new(zstd::Encoder::new(&mut packed, 3).unwrap().auto_finish()),
        };
        packer.write_all(&plain).unwrap();
        drop(packer);
        let chunks: Vec<_> = packed.chunks(7).map(<[u8]>::to_vec).collect();
        world.provider.will(Answer::in_turns("text/event-stream", &chunks).header("content-encoding", encoding));
        chunks.iter().skip(1).for_each(|_| world.provider.release());
        assert_eq!(read(post(&tap.url, ASKS).header("accept-encoding", encoding)).await.body(), packed);
    }
    for row in world.tapped(4).await {
        assert_eq!(
            world.client.inspector.source_text(TextSource::Events { exchange: row.id }, None).unwrap().into_bytes(),
            plain
        );
    }
}

#[tokio::test]
async fn after_a_tap_run_neither_the_data_folder_nor_any_export_holds_a_key() {
    const KEYS: [&str; 6] = [
        "sk-bearer-0123456789",
        "sk-header-0123456789",
        "query-0123456789",
        "cookie-0123456789",
        "field-0123456789",
        "sk-own-0123456789",
    ];
    let world = World::new().await;
    world.provider.overlook_rules();
    let mut command = world.command(&["tap", "--upstream", &format!("{}/base", world.provider.url), "--port", "0"]);
    let mut tap = command.env("ANTHROPIC_API_KEY", KEYS[5]).spawn().unwrap();
    let mut said = [0; 200];
    let length = tap.stderr.as_mut().unwrap().read(&mut said).await.unwrap();
    let url = String::from_utf8_lossy(&said[13..length]).split(". ").next().unwrap().to_owned();

    let echo = format!("Bad keys {} {} {} {}", KEYS[0], KEYS[1], KEYS[2], KEYS[4]);
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(&Reply::text(&echo).speak(world.dialect).bytes()).unwrap();
    let split: Vec<_> = Reply::text(&echo).speak(world.dialect).bytes().chunks(5).map(<[u8]>::to_vec).collect();
    split.iter().for_each(|_| world.provider.release());
    let answers = [
        Answer::error(401, "authentication_error", &echo).header("set-cookie", KEYS[3]).header("x-request-id", KEYS[0]),
        Answer::http(200, "text/event-stream", zipped.finish().unwrap()).header("content-encoding", "gzip"),
        Answer::in_turns("text/event-stream", &split),
        (&Reply::text(&echo).speak(Dialect::BedrockInvoke)).into(),
    ];
    for answer in answers {
        world.provider.will(answer);
        let body = json!({ "messages": [{ "role": "user", "content": echo }], "api_key": KEYS[4] });
        let request = client().post(format!("{url}/v1/messages?key={}", KEYS[2])).body(body.to_string());
        read(request.bearer_auth(KEYS[0]).header("x-api-key", KEYS[1]).header("cookie", KEYS[3])).await;
        let passed = world.provider.last();
        assert_holds!(format!("{passed:?}"), "/base/v1/messages?key=", KEYS[0], KEYS[1], KEYS[2], KEYS[3], KEYS[4]);
    }
    read(post(&format!("{url}/base"), ASKS)).await;
    assert_eq!(world.provider.last().path, "/base/v1/messages");
    assert_lacks!(format!("{:?}", world.provider.requests()), KEYS[5]);
    let rows = world.tapped(5).await;
    run(tokio::process::Command::new("kill").arg(tap.id().unwrap().to_string())).await;
    let printed = tap.wait_with_output().await.unwrap();
    assert!(printed.status.success());

    let mut all = world.stored_bytes() + &String::from_utf8_lossy(&printed.stdout);
    assert_holds!(all, "5 responses, 1 broken", "provider-error  1 response");
    all += &run(&mut world.command(&["export", "--capture"])).await.out;
    for row in &rows {
        let raw =
            world.command(&["export", "--recording", &row.id.to_string(), "--format", "raw"]).output().await.unwrap();
        all += &String::from_utf8_lossy(&raw.stdout);
        all += &world.client.inspector.curl(row.id).unwrap();
        all += &world.client.inspector.source_text(TextSource::Events { exchange: row.id }, None).unwrap();
    }
    assert_holds!(
        all,
        "Bad keys sk-****",
        "\"format\":\"blockstop\"",
        "'authorization: Bearer '\"${ANTHROPIC_API_KEY:?}\""
    );
    assert_lacks!(all, KEYS[0], KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]);
}

#[tokio::test]
async fn browsers_foreign_hosts_and_proxy_requests_never_reach_the_upstream() {
    let world = World::new().await;
    let tap = world.tap();
    for (name, value) in [
        ("origin", "http://example.test"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("host", "example.test"),
        ("host", "127.0.0.1.example.test"),
    ] {
        assert_eq!(read(post(&tap.url, ASKS).header(name, value)).await.status, 403, "{name}: {value}");
    }
    let mut socket = tokio::net::TcpStream::connect(("127.0.0.1", tap.port)).await.unwrap();
    let request = format!("GET {}/other HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n", world.provider.url);
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    assert_holds!(answer, "400", "no general proxy");
    assert!(world.provider.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_streams_at_once_are_neither_mixed_nor_lost() {
    let world = World::new().await;
    let tap = world.tap();
    let streams: Vec<_> = (0..100)
        .map(|at| Reply::new().writes(&format!("{at}.txt"), &format!("stream {at} ").repeat(20)).speak(world.dialect))
        .collect();
    let mut responses = Vec::new();
    for (at, spoken) in streams.iter().enumerate() {
        world.provider.will(Answer::in_turns(spoken.content_type, &spoken.events));
        responses.push(post(&tap.url, json!({ "messages": [at] })).send().await.unwrap());
    }
    streams.iter().flat_map(|spoken| &spoken.events).for_each(|_| world.provider.release());
    for (response, spoken) in responses.into_iter().zip(&streams) {
        assert_eq!(response.bytes().await.unwrap(), spoken.bytes());
    }
    for (at, row) in world.tapped(100).await.iter().enumerate() {
        let text = |source| world.client.inspector.source_text(source, None).unwrap();
        assert_eq!(text(TextSource::Request { exchange: row.id }), json!({ "messages": [at] }).to_string());
        assert_eq!(text(TextSource::Events { exchange: row.id }).into_bytes(), streams[at].bytes());
    }
}

#[tokio::test]
async fn the_budget_removes_old_healthy_tap_traffic_first_and_never_a_pin_or_a_chat() {
    let world = World::new().await;
    // Too short to be compressed, so that all take the same room.
    let long = |at: usize| Reply::text(&at.to_string().repeat(12_000 / at.to_string().len()));
    world.provider.will_say(long(0));
    world.turn("A chat").await;
    let tap = world.tap();
    let broken = long(1).reads("cut short").speak(world.dialect);
    world.provider.will(Answer::cut(&broken, broken.before_stop(), End::Close));
    for at in 2..=30 {
        world.provider.will_say(long(at));
    }
    for _ in 1..30 {
        read(post(&tap.url, ASKS)).await;
    }
    world.engine.captures.pin(world.tapped(29).await[1].id, true).unwrap();
    let sources = || {
        world
            .rows(tap.capture.unwrap())
            .into_iter()
            .map(|row| row.summary.source["request ".len()..].parse().unwrap())
            .collect::<Vec<usize>>()
    };
    let notices = async |word: &str| {
        capture_list(&world.engine).unwrap().captures.remove(0).notices.into_iter().find(|notice| notice.contains(word))
    };

    // Room for 19 and a half of the 30 so far.
    let budget = world.engine.budget.usage().unwrap().used * 39 / 60;
    world.engine.budget.set(budget).unwrap();
    read(post(&tap.url, ASKS)).await;
    eventually("the removal", async || notices("(13 requests) was removed").await).await;
    assert_eq!(sources(), [1, 2].into_iter().chain(16..=30).collect::<Vec<_>>());
    assert!(world.engine.budget.usage().unwrap().used <= budget);

    world.engine.budget.set(1000).unwrap();
    read(post(&tap.url, ASKS)).await;
    eventually("the warning", async || notices("nothing more will be removed").await).await;
    assert_eq!(sources(), [2].into_iter().chain(22..=31).collect::<Vec<_>>());
    let exchange = Watcher::new(&world.engine, world.id).next().await.unwrap().header.unwrap().exchanges[0].id;
    assert!(world.client.inspector.source_text(TextSource::Events { exchange }, None).unwrap().len() > 12_000);
}

#[tokio::test]
async fn a_tap_that_is_killed_leaves_its_open_exchange_as_dropped() {
    let world = World::new().await;
    world.provider.overlook_rules();
    let spoken = Reply::new().reads("some/long/path.txt").speak(world.dialect);
    world.provider.will(Answer::cut(&spoken, spoken.after("som"), End::Hang));
    let (mut tap, url) = world.listen(&["tap", "--upstream", &world.provider.url]).await;
    let _response = post(&url, ASKS).send().await.unwrap();
    let capture = capture_list(&world.engine).unwrap().captures[0].id;
    eventually("the flush", async || world.rows(capture).pop().filter(|row| !row.summary.calls.is_empty())).await;
    assert_holds!(world.engine.trash.delete(Deletable::Capture(capture)).await.unwrap_err(), "Stop it first");
    tap.kill().await.unwrap();
    world.engine.external_writes.refresh().unwrap();
    assert_eq!(codes(&world.tapped(1).await[0]), ["connection-dropped", "input-cut"]);
    assert!(!capture_list(&world.engine).unwrap().captures[0].running);
}
