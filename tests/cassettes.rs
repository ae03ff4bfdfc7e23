//! Cassettes: however a recorder saved a response, the reply is the one that was sent.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::traffic::capture_list;
use blockstop_engine::importer::ImportSource;
use blockstop_recording::import::files::read_responses;
use blockstop_recording::import::imported::{Imported, Keep};
use blockstop_view::moment::Seek;
use blockstop_wire::finding::{Code, Severity};
use blockstop_wire::reply::Ending;
use blockstop_wire::{Dialect, Pipeline};
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::cassette::{KEY, Recorded, Recorder, Style};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

/// What was found, and why the file was not read to its end.
fn read(file: impl AsRef<[u8]>) -> (Vec<Imported>, String) {
    let mut found = Vec::new();
    let read = read_responses(file.as_ref(), Keep::Recordings, &mut |imported| {
        found.push(imported);
        true
    });
    (found, read.err().map_or_default(|error| error.to_string()))
}

fn read_one(file: impl AsRef<[u8]>) -> Imported {
    let (mut found, error) = read(file);
    assert_eq!((found.len(), error.as_str()), (1, ""));
    found.remove(0)
}

fn vcrpy(exchange: Recorded) -> String {
    Recorder::Vcrpy.write(Style::DoubleQuoted, &[exchange])
}

fn inputs(imported: &Imported) -> Vec<&str> {
    imported.decoded.reply.calls().map(|(_, call)| call.raw.as_str()).collect()
}

/// The findings above a note.
fn alarms(imported: &Imported) -> Vec<Code> {
    let findings = imported.decoded.reply.findings.iter();
    findings.filter(|found| found.severity > Severity::Note).map(|found| found.code).collect()
}

fn message(imported: &Imported) -> &str {
    &imported.decoded.reply.findings[0].message
}

fn stream(dialect: Dialect) -> Vec<u8> {
    Reply::new().says("It's 東京 😀").reads("a").speak(dialect).bytes()
}

const INPUT: &str = r#"{"path":"a"}"#;

fn compressed(encoding: &str, body: &[u8]) -> Vec<u8> {
    let (mut out, level) = (Vec::new(), Compression::fast());
    let mut encoder: Box<dyn Write> = match encoding {
        "gzip" => Box::new(GzEncoder::new(&mut out, level)),
        "deflate" => Box::new(ZlibEncoder::new(&mut out, level)),
        "raw deflate" => Box::new(DeflateEncoder::new(&mut out, level)),
        "br" => Box::new(brotli::CompressorWriter::new(&mut out, 4096, 1, 22)),
        _ => Box::new(zstd::Encoder::new(&mut out, 1).unwrap().auto_finish()),
    };
    encoder.write_all(body).unwrap();
    drop(encoder);
    out
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(400))]

    #[test]
    fn any_cassette_gives_the_reply_that_its_stream_gives_and_points_at_each_event(
        (dialect, recorder, style) in (select(Dialect::ALL.to_vec()), select(&Recorder::ALL), select(&Style::ALL)),
        (text, content) in ("\\PC{1,20}", "(\\PC|\n){0,40}"),
        top in select(&["", "\n\n", "# Recorded: today\n", "me@box:~$ cat a.yaml\n", "Look: it fails\n```yaml\n"]),
        bottom in select(&["", "\n\n", "\n```\n", "\nme@box:~$ "]),
        (mark, line_end, indent) in (select(&["", "\u{feff}"]), select(&["\n", "\r\n"]), select(&["", "    "])),
    ) {
        let body = Reply::new().says(&text).reads("a").writes("b", &content).speak(dialect).bytes();
        prop_assume!(recorder.can_save(&body));
        let cassette = recorder.write(style, &[Recorded::of(body.clone())]);
        let cassette: String = cassette.split_inclusive('\n').flat_map(|line| [indent, line]).collect();
        let file = format!("{top}{cassette}{bottom}").replace('\n', line_end);
        let imported = read_one(format!("{mark}{file}"));

        let mut bare = Pipeline::default();
        bare.push(&body, 0);
        bare.finish();
        let reply = &imported.decoded.reply;
        prop_assert_eq!((&reply.blocks, &reply.stop, reply.terminator), (&bare.reply().blocks, &bare.reply().stop, bare.reply().terminator));
        prop_assert_eq!(&reply.findings, &bare.reply().findings);
        let origin = imported.origin.unwrap();
        prop_assert_eq!(json!(origin.form), recorder.form());
        for start in bare.log().iter().map(|event| event.span.start) {
            let place = origin.place(start).unwrap();
            let (above, there) = file.split_at(place.byte as usize);
            prop_assert_eq!(place.line as usize, above.matches('\n').count() + 1);
            let expected = if style == Style::Binary && recorder != Recorder::VcrpyJson || body.contains(&0) {
                BASE64_STANDARD.encode(&body).as_bytes()[start as usize * 4 / 3]
            } else {
                body[start as usize]
            };
            prop_assert_eq!(there.as_bytes()[0], expected);
        }
    }

    #[test]
    fn a_damaged_cassette_is_read_or_refused_and_keeps_the_exchanges_before_the_damage(
        (recorder, style) in (select(&Recorder::ALL), select(&Style::ALL)),
        damage in prop::collection::vec((any::<Index>(), select(b"\0\n \"'\\&*!{[:-#\xff")), 1..6),
    ) {
        let exchanges = [(); 3].map(|()| Recorded::of(stream(Dialect::Anthropic)));
        let mut file = recorder.write(style, &exchanges).into_bytes();
        let from = file.len() * 3 / 4;
        for (at, byte) in damage {
            *at.get_mut(&mut file[from..]) = byte;
        }
        let (found, _) = read(file);
        prop_assert_eq!((inputs(&found[0]), inputs(&found[1])), (vec![INPUT], vec![INPUT]));
    }
}

#[test]
fn a_cut_in_the_file_makes_no_finding_about_the_stream_and_no_reply_look_whole() {
    let body = Reply::new().reads("a").speak(Dialect::OpenaiChat).bytes();
    for (recorder, style) in Recorder::ALL.into_iter().zip(Style::ALL.into_iter().cycle()) {
        let file = recorder.write(style, &[Recorded::of(body.clone()), Recorded::of(body.clone())]);
        let mut partial = 0;
        for end in (file.len() * 2 / 3..file.len()).step_by(5) {
            let (found, error) = read(&file[..end]);
            let context = format!("{recorder:?} at {end}: {error}\n{}", &file[..end]);
            assert_eq!((inputs(&found[0]), alarms(&found[0])), (vec![INPUT], vec![]), "{context}");
            match found.get(1) {
                Some(last) if !last.lacks_response => {
                    assert_eq!((inputs(last), alarms(last)), (vec![INPUT], vec![]), "{context}");
                }
                last => {
                    let lines = file[..end].trim_end().lines().count();
                    assert!(error.contains(&format!("cut short at line {lines}")), "{context}");
                    assert!(last.is_none_or(|last| alarms(last) == [Code::NotDecoded]), "{context}");
                    partial += last.map_or(0, |last| inputs(last).len());
                }
            }
        }
        assert!(partial > 0 || [Recorder::VcrpyJson, Recorder::RubyJson].contains(&recorder), "{recorder:?}");
    }
}

#[test]
fn a_stream_that_was_dropped_while_it_was_recorded_is_still_dropped() {
    for (recorder, dialect) in Recorder::ALL.into_iter().flat_map(|it| Dialect::ALL.map(|dialect| (it, dialect))) {
        let spoken = Reply::new().says("Some words").reads("a").speak(dialect);
        let body = spoken.bytes()[..spoken.before_stop() + 20].to_vec();
        if recorder.can_save(&body) {
            let imported = read_one(recorder.write(Style::Literal, &[Recorded::of(body)]));
            assert!(alarms(&imported).contains(&Code::ConnectionDropped), "{recorder:?} {dialect:?}");
        }
    }
}

#[test]
fn compression_is_told_by_the_bytes_whatever_the_header_says() {
    let body = stream(Dialect::Anthropic);
    for encoding in ["gzip", "deflate", "raw deflate", "br", "zstd"] {
        let packed = compressed(encoding, &body);
        let mut saved =
            vec![(encoding, packed.clone()), (encoding, body.clone()), (encoding, compressed("gzip", &packed))];
        if encoding != "raw deflate" {
            saved.push(("identity", packed));
        }
        for (encoding, body) in saved {
            let imported = read_one(vcrpy(Recorded { encoding, ..Recorded::of(body) }));
            assert_eq!((inputs(&imported), alarms(&imported)), (vec![INPUT], vec![]), "{encoding}");
            assert_eq!(imported.kept.unwrap().recording.head.unwrap().header("content-encoding"), None);
        }
    }
}

#[test]
fn a_models_response_that_cannot_be_decoded_is_said_to_be_so() {
    let gzip = compressed("gzip", &stream(Dialect::Anthropic));
    for (body, why) in [
        (br#"{"generation_id": "g", "said": "Hi"}"#.to_vec(), "no known API"),
        (Vec::new(), "holds no body"),
        ([&gzip[..10], &[0xff; 40]].concat(), "compressed bytes are damaged"),
        (String::from_utf8_lossy(&gzip).replace('\0', "").into_bytes(), "saved as text"),
        (compressed("zstd", &vec![b' '; 100 << 20]), "far more than its own size"),
    ] {
        let imported = read_one(vcrpy(Recorded::of(body)));
        assert_eq!((imported.lacks_response, alarms(&imported)), (true, vec![Code::NotDecoded]), "{why}");
        assert_eq!(imported.summary.ending.as_deref(), Some("not decoded"));
        assert_holds!(message(&imported), why);
    }
}

#[test]
fn an_exchange_that_is_no_models_is_never_judged() {
    let (chat, input) = (json!({ "model": "m", "messages": [] }), json!({ "model": "m", "input": "a" }));
    let others = [
        ("/v1/embeddings", &input),
        ("/api/embed", &input),
        ("/v1/moderations", &input),
        ("/v1/audio/speech", &input),
        ("/v1/messages/count_tokens", &chat),
        ("/v1/threads", &chat),
        ("/v1beta/models/m:countTokens", &json!({ "contents": [] })),
        ("/model/amazon.titan-embed-text-v2/invoke", &json!({ "inputText": "a" })),
        ("/oauth/token", &json!({})),
        ("/support/chat", &json!({ "text": "a" })),
    ];
    for (status, body) in [(200, r#"{"data": []}"#), (401, r#"{"error": {"message": "No"}}"#)] {
        let mut exchanges =
            others.map(|(path, request)| Recorded { status, ..Recorded::of(body).to(path, request.clone()) }).to_vec();
        let (found, error) = read(Recorder::Vcrpy.write(Style::Literal, &exchanges));
        assert_eq!(found.len(), 0);
        assert_holds!(error, "a vcrpy cassette with 10 requests, none to a model");

        exchanges.push(Recorded::of(stream(Dialect::OpenaiChat)));
        assert_eq!(read_one(Recorder::Vcrpy.write(Style::Literal, &exchanges)).entry, Some(10));
    }
}

#[test]
fn an_api_that_no_dialect_speaks_is_not_decoded_but_its_errors_are_read() {
    let ask =
        |body: Value| Recorded::of(body.to_string()).to("/v1/completions", json!({ "model": "m", "prompt": "a" }));
    let answered = read_one(vcrpy(ask(json!({ "choices": [{ "text": "Hi", "finish_reason": "stop" }] }))));
    assert_eq!(alarms(&answered), [Code::NotDecoded]);
    let refused = read_one(vcrpy(Recorded { status: 401, ..ask(json!({ "error": { "message": "No" } })) }));
    assert_eq!((refused.decoded.reply.ending(), alarms(&refused)), (Ending::Error, vec![Code::ProviderError]));
}

#[test]
fn frames_that_a_scrubber_broke_are_read_and_make_no_finding() {
    let body = Reply::new().calls_as("tooluse_secret", "read_file", INPUT).speak(Dialect::BedrockConverse).bytes();
    let at = body.windows(6).position(|word| word == b"secret").unwrap();
    let scrubbed = ["XXXXXX", "X", "REDACTED_0001"].map(|id| [&body[..at], id.as_bytes(), &body[at + 6..]].concat());
    for body in scrubbed.into_iter().chain([String::from_utf8_lossy(&body).as_bytes().to_vec()]) {
        let imported = read_one(vcrpy(Recorded::of(body)));
        assert_eq!((inputs(&imported), &imported.decoded.reply.findings), (vec![INPUT], &vec![]));
    }
}

#[test]
fn a_parsed_body_keeps_its_key_order_and_number_text_and_follows_aliases() {
    let file = "\
shared: &call
  type: tool_use
  name: t
interactions:
- request:
    method: POST
    uri: http://<HOST>/v1/messages
    parsed_body: {model: m, messages: [{role: user, content: Go}]}
  response:
    parsed_body:
      type: message
      stop_reason: tool_use
      content:
      - <<: *call
        id: a
        input: &input
          z: 12345678901234567890123
          a: [1.50, 1.0e-05, 12e34, '7', 007, no, true, null, !!str 8, \"\u{7f}\"]
      - {<<: *call, id: b, input: *input}
    status: {code: 200}
";
    let imported = read_one(file);
    let input = "{\"z\":12345678901234567890123,\"a\":[1.50,1.0e-05,\"12e34\",\"7\",\"007\",\"no\",true,null,\"8\",\"\u{7f}\"]}";
    assert_eq!((inputs(&imported), imported.line()), (vec![input, input], Some(11)));
    assert_eq!(imported.kept.unwrap().recording.sent.path(), "/v1/messages");
}

#[test]
fn a_request_is_found_in_whatever_holds_it_and_no_tag_is_acted_on() {
    let (start, end) = (r#"{"model": "m", "#, r#""messages": []}"#);
    let (request, base64) = (format!("{start}{end}"), BASE64_STANDARD.encode(format!("{start}{end}")));
    let folder = tempfile::tempdir().unwrap();
    let command = format!("!!python/object/apply:os.system ['touch {}/ran']", folder.path().display());
    for body in [
        format!("!!python/unicode '{request}'"),
        format!("!!binary {}", BASE64_STANDARD.encode(compressed("gzip", request.as_bytes()))),
        format!("!!python/object/new:_io.BytesIO {{state: !!python/tuple [!!binary {base64}, 0, null]}}"),
        format!("!!python/object/apply:builtins.iter {{args: [['{start}', '{end}']], state: 0}}"),
        format!("{{encoding: ASCII-8BIT, base64_string: {base64}}}"),
        format!("{{type: json, content: {request}}}"),
    ] {
        let file = format!(
            "- request:\n    body: {body}\n    uri: http://127.0.0.1:9/v1\n  response:\n    extra: {command}\n    status: 500\n    body: No\n"
        );
        let kept: Value = serde_json::from_str(&read_one(file).kept.unwrap().request).unwrap();
        assert_eq!(kept, json!({ "model": "m", "messages": [] }), "{body}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn yaml_that_expands_or_nests_without_bound_is_refused() {
    let levels = |item: fn(usize) -> String, levels: usize| {
        let lines = (1..levels).map(|level| format!("    a{level}: &a{level} [{}]\n", item(level - 1)));
        format!("interactions:\n- request:\n    a0: &a0 laugh\n{}", lines.collect::<String>())
    };
    for (file, why) in [
        (levels(|below| format!("*a{below}, ").repeat(9), 60), "its aliases expand"),
        (levels(|below| format!("*a{below}"), 900), "nests deeper"),
        (format!("interactions:\n- request: {}", "[".repeat(100_000)), "nests deeper"),
        (format!("interactions:\n- {}", "- ".repeat(100_000)), "nests deeper"),
        ("interactions:\n- request: &a [*a]\n".into(), "inside its own anchor"),
    ] {
        let (found, error) = read(file);
        assert_eq!(found.len(), 0);
        assert_holds!(error, why, "line ");
    }
}

#[test]
fn each_request_is_held_against_the_reply_before_it() {
    for (streamed, returned, codes) in
        [("null", "null", vec![]), ("null", "{}", vec![]), ("{}", "null", vec![Code::InputChanged])]
    {
        let call = json!({ "id": "call_0", "type": "function", "function": { "name": "t", "arguments": returned } });
        let messages = json!([
            { "role": "user", "content": "Go" },
            { "role": "assistant", "tool_calls": [call] },
            { "role": "tool", "tool_call_id": "call_0", "content": "Done" },
        ]);
        let exchanges = [
            Recorded::of(Reply::new().calls("t", streamed).speak(Dialect::OpenaiChat).bytes()),
            Recorded::of(Reply::text("Good").speak(Dialect::OpenaiChat).bytes())
                .to("/v1/chat/completions", json!({ "model": "m", "messages": messages })),
        ];
        let (found, _) = read(Recorder::Httpmock.write(Style::Literal, &exchanges));
        assert_eq!(alarms(&found[1]), codes, "{streamed} as {returned}");
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let whole = Recorder::GoVcr4.write(Style::Literal, &[Recorded::of(stream(Dialect::Anthropic))]);
    let (found, error) = read(format!("{whole}- id: 1\n  request: a: b\n  response: {{}}\n"));
    assert_eq!(inputs(&found[0]), [INPUT]);
    assert_holds!(error, &format!("damaged at line {}", whole.lines().count() + 2));
}

#[test]
fn any_number_of_comments_may_stand_on_top() {
    let file = "# A line of a licence.\n".repeat(1000) + &vcrpy(Recorded::of(stream(Dialect::Anthropic)));
    assert_eq!(read_one(file).line(), Some(1012));
}

#[tokio::test]
async fn a_cassette_is_inspected_pasted_and_opened_with_its_own_lines_and_none_of_its_keys() {
    let world = World::new().await;
    let body = Reply::new().says(&format!("Your key is {KEY}.")).calls("t", "{\"a\": !}").speak(Dialect::Anthropic);
    let request = json!({ "messages": [{ "role": "user", "content": KEY }], "api_key": "field-value" });
    let exchange = Recorded::of(body.bytes()).to("/v1/messages", request);
    for recorder in Recorder::ALL {
        let file = recorder.write(Style::Literal, std::slice::from_ref(&exchange));
        let is_json = file.starts_with('{');
        // An event starts with its name, on the line above its data.
        let line = file.lines().position(|line| line.contains("!}")).unwrap() + usize::from(is_json);
        world.put("a.yaml", &file);
        let output = run(&mut world.command(&["inspect", "--json", "folder/a.yaml"])).await;
        let report: Value = serde_json::from_str(&output.out).unwrap();
        assert_eq!(
            (output.code, &report["entry"], &report["findings"][0]["code"], &report["findings"][0]["line"]),
            (1, &json!(0), &json!("invalid-json"), &json!(line)),
            "{recorder:?}"
        );
        assert_lacks!(output.out, KEY);

        for source in [ImportSource::Text(file.trim_end().into()), ImportSource::Paths(vec![world.path("a.yaml")])] {
            let outcome = world.engine.importer.import(source, &|_| ()).unwrap();
            assert_eq!(outcome.problems, [""; 0]);
            let view = world.client.inspector.view(world.rows(outcome.capture.unwrap())[0].id, Seek::Now).unwrap();
            assert_holds!(view.findings[0].spot.as_ref().unwrap(), &format!("line {line}"));
            assert_holds!(view.origin.unwrap(), "cannot show timing");
        }
    }
    assert_eq!(capture_list(&world.engine).unwrap().captures.len(), 16);
    assert_lacks!(world.stored_bytes(), KEY, "query-value", "field-value");
}
