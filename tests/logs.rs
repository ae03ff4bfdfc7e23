//! Logs, prints and requests on their own, as people paste them into bug reports.

use blockstop_recording::import::files::read_responses;
use blockstop_recording::import::imported::{Imported, Keep};
use blockstop_wire::Dialect;
use blockstop_wire::finding::Severity;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Ending;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::print::{events, forms, node, python};
use crate::support::speak::Reply;
use crate::support::world::{World, run};
use crate::{assert_holds, assert_lacks};

const INPUT: &str = r#"{"path":"東京/it's \"a\".txt","content":"a\\b\n{[( <x> ... [Object] None 😀"}"#;

fn read_keeping(text: &str, keep: Keep) -> Result<Vec<Imported>, String> {
    let mut found = Vec::new();
    let read = read_responses(text.as_bytes(), keep, &mut |imported| {
        found.push(imported);
        true
    });
    read.map(|()| found).map_err(|error| error.to_string())
}

fn read(text: &str) -> Vec<Imported> {
    read_keeping(text, Keep::Replies).unwrap_or_else(|error| panic!("{error}:\n{text}"))
}

fn inputs(imported: &Imported) -> Vec<Value> {
    let inputs = imported.decoded.reply.calls().map(|(_, call)| call.verdict.as_ref().and_then(Verdict::input));
    inputs.map(|input| input.map_or_default(|input| serde_json::from_str(input.json().text()).unwrap())).collect()
}

/// Those above a note.
fn codes(imported: &Imported) -> Vec<&str> {
    let findings = imported.decoded.reply.findings.iter().filter(|finding| finding.severity > Severity::Note);
    findings.map(|finding| finding.code.name()).collect()
}

fn form(imported: &Imported) -> Value {
    json!(imported.origin.as_ref().unwrap().form)
}

fn spoken(dialect: Dialect, input: &str) -> Vec<Value> {
    events(&Reply::text("Saving\nit.").calls("write_file", input).speak(dialect).bytes())
}

fn lines(prefix: &str, events: &[Value]) -> Vec<String> {
    events.iter().map(|event| format!("{prefix}{event}\n")).collect()
}

#[test]
fn every_dialect_reads_the_same_in_every_form_however_it_was_saved() {
    let input: Value = serde_json::from_str(INPUT).unwrap();
    for dialect in Dialect::ALL {
        for (name, text) in forms(&spoken(dialect, INPUT)) {
            let saved = [
                text.clone(),
                format!("\u{feff}{text}"),
                text.replace('\n', "\r\n"),
                text.replace('\n', "\n\n"),
                format!("me@box:~$ docker compose logs | grep 'x (y'\n{text}me@box:~$ "),
                format!("```text\n{text}```"),
            ];
            for (text, keep) in saved.iter().flat_map(|text| [(text, Keep::Replies), (text, Keep::Recordings)]) {
                let found = read_keeping(text, keep).unwrap_or_else(|error| panic!("{error}:\n{text}"));
                let [one] = &found[..] else { panic!("{} responses in:\n{text}", found.len()) };
                let reply = &one.decoded.reply;
                // With its blank lines back, it is a stream again.
                let name = if name == "sse-lines" && form(one) == "stream" { "stream" } else { name };
                assert_eq!(
                    (inputs(one), codes(one), reply.ending(), reply.text(), form(one)),
                    (vec![input.clone()], vec![], Ending::Finished, "Saving\nit.".into(), json!(name)),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn a_log_cut_anywhere_never_gives_another_input() {
    let input = r#"{"path":"a.txt","content":"one two three"}"#;
    let whole: Value = serde_json::from_str(input).unwrap();
    for dialect in Dialect::ALL {
        for (_, text) in forms(&spoken(dialect, input)) {
            for end in (0..text.len()).step_by(text.len() / 60) {
                let found = read_keeping(&text[..text.floor_char_boundary(end)], Keep::Replies).unwrap_or_default();
                let is_sound = |input: Value| input.is_null() || input == whole;
                assert!(found.iter().flat_map(inputs).all(is_sound), "{}", &text[..end]);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_in_an_input_survives_every_form(text in "[ -~\n\té😀]{0,40}", dialect in 0..Dialect::ALL.len()) {
        let input = json!({ "content": text, "more": [1.5, -2, null, true] });
        for (_, log) in forms(&spoken(Dialect::ALL[dialect], &input.to_string())) {
            prop_assert_eq!(read(&log).iter().flat_map(inputs).collect::<Vec<_>>(), [input.clone()], "{}", log);
        }
    }
}

#[test]
fn interleaved_responses_are_told_apart_by_their_id_or_their_prefix() {
    for (dialect, prefixes) in [
        (Dialect::OpenaiChat, ["got ", "got "]),
        (Dialect::Anthropic, ["[pid 101] ", "[pid 102] "]),
        (Dialect::Anthropic, ["[req-a] ", "[req-b] "]),
    ] {
        let [first, second] = [0, 1].map(|at| {
            let mut events = spoken(dialect, &format!(r#"{{"path":"the file with number {at}"}}"#));
            for event in &mut events {
                for id in ["/id", "/message/id"] {
                    event.pointer_mut(id).into_iter().for_each(|id| *id = json!(format!("reply-{at}")));
                }
            }
            lines(prefixes[at], &events)
        });
        let found = read(&first.iter().zip(&second).map(|(a, b)| format!("{a}{b}")).collect::<String>());
        let expected = [0, 1].map(|at| (vec![json!({ "path": format!("the file with number {at}") })], vec![]));
        assert_eq!(found.iter().map(|one| (inputs(one), codes(one))).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn responses_that_follow_each_other_with_one_id_stay_apart() {
    for dialect in Dialect::ALL {
        let found = read(&lines("got ", &spoken(dialect, r#"{"path":"a"}"#)).concat().repeat(300));
        assert_eq!(found.iter().flat_map(inputs).collect::<Vec<_>>(), vec![json!({ "path": "a" }); 300]);
    }
}

#[test]
fn what_node_left_out_is_named_and_not_judged() {
    let print: String = spoken(Dialect::OpenaiChat, INPUT).iter().map(|event| node(event, 3) + "\n").collect();
    let found = read(&print);
    assert_eq!((found.len(), codes(&found[0])), (1, vec!["printed-in-part"]));
    let finding = &found[0].decoded.reply.findings[0];
    assert!(finding.message.contains("[Object] at choices[0].delta"), "{}", finding.message);
    assert!(finding.advice.contains("JSON.stringify"));
}

#[test]
fn a_call_that_was_printed_in_part_is_never_valid() {
    let print = "{ type: 'message', stop_reason: 'tool_use', content: [ { type: 'tool_use', id: 'a', name: 'f',
  input: { text: 'The start'... 4000 more characters } } ] }";
    let found = read(print);
    assert_eq!((inputs(&found[0]), codes(&found[0]), found[0].ending()), (vec![], vec!["printed-in-part"], None));
}

#[test]
fn a_gap_in_the_token_counts_is_no_finding() {
    let print = "{ id: 'a', choices: [ { index: 0, delta: { content: `\"it's\"` }, finish_reason: 'stop' } ],
  usage: { prompt_tokens: 3, prompt_tokens_details: [Object] }, system_fingerprint: undefined }";
    let found = read(print);
    assert_eq!((codes(&found[0]), found[0].decoded.reply.text()), (vec![], "\"it's\"".into()));
}

#[test]
fn no_input_is_joined_across_a_line_that_was_cut_or_taken_out() {
    let events = spoken(Dialect::Anthropic, r#"{"path":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}"#);
    let middle = events.iter().position(|event| event["delta"]["partial_json"] == "aaaaaaaaaaaa").unwrap();
    for (prefix, end) in [("got ", ""), ("data: ", "\n")] {
        let whole: Vec<_> = lines(prefix, &events).into_iter().map(|line| line + end).collect();
        let cut = format!("{}\n", &whole[middle][..whole[middle].len() - 12]);
        for stand_in in ["...\n", "[… 40 more]\n"].into_iter().chain((prefix == "got ").then_some(cut.as_str())) {
            let found = read(&[&whole[..middle].concat(), stand_in, &whole[middle + 1..].concat()].concat());
            assert_eq!((inputs(&found[0]), codes(&found[0])), (vec![Value::Null], vec!["printed-in-part"]));
        }
    }
}

#[test]
fn a_log_whose_every_event_is_cut_short_says_so() {
    let log: String =
        lines("got ", &spoken(Dialect::Anthropic, INPUT)).iter().map(|line| format!("{line:.26}\n")).collect();
    assert_holds!(read_keeping(&log, Keep::Replies).err().unwrap(), "cut short or damaged, from line 1");
}

#[test]
fn pythons_own_tokens_are_read_and_nothing_is_evaluated() {
    let print = "Chunk(id='a', choices=[Choice(index=0, finish_reason=<Reason.CALLS: 'tool_calls'>, delta=Delta(\
        tool_calls=[Call(index=0, id='c', function=Function(name='f', arguments={'n': 123456789012345678901234567890, \
        'run': exit(1)}))]))], created=datetime.datetime(2026, 1, 2), client=<httpx.Client object at 0x7f>)";
    let found = read(print);
    let (_, call) = found[0].decoded.reply.calls().next().unwrap();
    assert_eq!(call.raw.as_str(), r#"{"n":123456789012345678901234567890,"run":{}}"#);
    assert_eq!(found[0].decoded.reply.stop.as_ref().unwrap().word, "tool_calls");

    let fields = |text: &str, end: &str| {
        format!("id='a' choices=[Choice(delta=Delta(content='{text}'), finish_reason={end})] model='m' usage=None\n")
    };
    assert_eq!(read(&(fields("\\ud83d", "None") + &fields("\\ude00", "'stop'")))[0].decoded.reply.text(), "😀");
}

#[test]
fn a_print_of_choices_is_read_and_one_of_deltas_lacks_its_end() {
    let chunks = spoken(Dialect::OpenaiChat, r#"{"path":"a file with a long name"}"#);
    let choices = || chunks.iter().filter_map(|chunk| chunk["choices"].get(0));
    let with_reason = |choice: &Value| json!({ "delta": choice["delta"], "finish_reason": choice["finish_reason"] });
    let found = read(&choices().map(|choice| python(&with_reason(choice), true) + "\n").collect::<String>());
    assert_eq!((inputs(&found[0]), codes(&found[0])), (vec![json!({ "path": "a file with a long name" })], vec![]));

    let delta = |choice: &Value| format!("ChoiceDelta(tool_calls={})\n", python(&choice["delta"]["tool_calls"], false));
    let found = read(&choices().map(delta).collect::<String>());
    assert_eq!((inputs(&found[0]), codes(&found[0])), (vec![Value::Null], vec!["printed-in-part"]));
}

#[test]
fn text_that_only_looks_like_code_is_refused_without_a_crash() {
    let chains = ["a.".repeat(200_000), "-".repeat(200_000), "f(1,2)".repeat(50_000), "[".repeat(200_000)];
    for chain in chains {
        for log in
            [format!("Chunk(choices={chain}1)"), format!("{{ choices: {chain}1 }}"), format!("x {{'choices': {chain}")]
        {
            assert!(read_keeping(&log, Keep::Replies).is_err());
        }
    }
    let other =
        "INFO {\"choices\": [\"tea\", \"coffee\"]}\nERROR {\"error\": \"not found\"}\nstate {'messages': [1]}\n";
    assert_holds!(read_keeping(other, Keep::Replies).err().unwrap(), "not a model's response");
}

#[tokio::test]
async fn a_finding_points_at_its_line_and_byte_in_the_log() {
    let world = World::new().await;
    let events = spoken(Dialect::Anthropic, r#"{"path":"a.txt", 'mode': 1}"#);
    let log = format!("starting\n{}", lines("09:00 chunk ", &events).join("09:00 other\n"));
    world.put("a.log", &log);
    let report: Value =
        serde_json::from_str(&run(&mut world.command(&["inspect", "--json", "folder/a.log"])).await.out).unwrap();
    let finding = &report["findings"][0];
    let [line, byte] = ["line", "byte"].map(|key| finding[key].as_u64().unwrap() as usize);
    assert_holds!(log.lines().nth(line - 1).unwrap(), "'mode'");
    assert_eq!(format!("09:00 chunk {}", log[byte..].lines().next().unwrap()), log.lines().nth(line - 1).unwrap());
    assert_eq!((&report["form"], &report["line"]), (&json!("log"), &json!(2)));
    let human = run(&mut world.command(&["inspect", "folder/a.log"])).await.out;
    assert_holds!(human, "Read as a log, which cannot show timing");
    assert_holds!(human, &format!("line {line}"));
}

#[test]
fn a_logged_request_brings_its_schemas_and_loses_its_key() {
    let tool =
        json!({ "type": "function", "function": { "name": "write_file", "parameters": { "required": ["mode"] } } });
    let messages = json!([{ "role": "user", "content": "Go" }]);
    let request = json!({ "model": "m", "messages": messages, "tools": [tool], "api_key": "sk-logged-0123456789" });
    let reply = lines("got ", &spoken(Dialect::OpenaiChat, INPUT)).concat();
    let options = format!("Request options: {{'timeout': NOT_GIVEN, 'json_data': {request}}}\n");
    let found = read_keeping(&format!("{options}{reply}"), Keep::Recordings).unwrap();
    assert_eq!((found.len(), codes(&found[0])), (1, vec!["schema-mismatch"]));
    assert_lacks!(found[0].kept.as_ref().unwrap().request, "0123456789");

    // Either of two requests could be the one that was answered.
    let found = read(&format!("{options}{}{reply}", options.replace("Go", "Stop")));
    assert_eq!(
        found.iter().map(|one| (one.lacks_response, codes(one).len())).collect::<Vec<_>>(),
        [(true, 0), (true, 0), (false, 0)]
    );
}

#[tokio::test]
async fn a_request_alone_is_one_line_with_no_ending() {
    let world = World::new().await;
    let request =
        json!({ "system": "s".repeat(100_000), "model": "m", "messages": [{ "role": "user", "content": "it's" }] });
    let curl =
        format!("$ curl http://127.0.0.1:9/v1/messages \\\n  -d '{}'\n", format!("{request:#}").replace('\'', r"'\''"));
    for text in [request.to_string(), format!("\u{feff}{request:#}").replace('\n', "\r\n"), curl] {
        world.put("request.txt", &text);
        let output = run(&mut world.command(&["inspect", "--json", "folder/request.txt"])).await;
        let report: Value = serde_json::from_str(&output.out).unwrap();
        assert_eq!(
            (output.code, &report["ending"], &report["calls"], &report["findings"], &report["form"]),
            (0, &Value::Null, &json!([]), &json!([]), &json!("request"))
        );
    }
}

#[test]
fn a_key_in_a_pasted_command_is_masked_where_it_is_echoed_or_quoted() {
    let key = "sk-pasted-0123456789abcdef";
    let command = format!("curl http://127.0.0.1:9/v1/chat/completions -H 'Authorization: Bearer {key}'");
    let request = json!({ "model": "m", "messages": [{ "role": "user", "content": "Go" }] });
    let error = json!({ "error": { "message": format!("Bad key {key}"), "code": "invalid_api_key" } });
    for text in [format!("{command} \\\n  -d '{request:#}'\n{error}\n"), format!("{command}\n{error}\n")] {
        for keep in [Keep::Replies, Keep::Recordings] {
            let found = read_keeping(&text, keep).unwrap();
            let said = &found[0].decoded.reply.findings[0].message;
            assert_holds!(said, "Bad key");
            assert_lacks!(said, "0123456789");
        }
    }
    assert_lacks!(read_keeping(&format!("export API_KEY={key}\n"), Keep::Replies).err().unwrap(), "0123456789");
}

#[test]
fn a_tools_own_error_in_a_log_is_not_the_providers() {
    let mut log = lines("got ", &spoken(Dialect::OpenaiChat, INPUT));
    log.insert(2, "telemetry {\"error\": \"no route\"}\n".into());
    log.push("got {\"error\": \"City not found\"}\n".into());
    assert_eq!(read(&log.concat()).iter().map(|one| codes(one).len()).collect::<Vec<_>>(), [0]);
}

#[test]
fn an_event_that_is_logged_again_in_another_spelling_counts_once() {
    for dialect in [Dialect::Anthropic, Dialect::Gemini] {
        let twice = |event: &Value| format!("client.py:10 {event}\nclient.py:55 {}\n", python(event, false));
        let found = read(&spoken(dialect, r#"{"path":"a"}"#).iter().map(twice).collect::<String>());
        assert_eq!((found.len(), inputs(&found[0]), codes(&found[0])), (1, vec![json!({ "path": "a" })], vec![]));
    }
}

#[test]
fn a_message_alone_is_a_reply_and_a_list_of_messages_a_request() {
    let call = json!({ "id": "a", "type": "function", "function": { "name": "f", "arguments": "{\"a\": 1}" } });
    let message = json!({ "role": "assistant", "content": null, "tool_calls": [call] });
    let found = read(&python(&message, true));
    assert_eq!((inputs(&found[0]), codes(&found[0])), (vec![json!({ "a": 1 })], vec![]));
    let found = read(&format!(
        "{:#}\n",
        json!([{ "role": "user", "content": "Go" }, message, { "role": "user", "content": "On" }])
    ));
    assert_eq!((found.len(), found[0].ending(), codes(&found[0])), (1, None, vec!["request-invalid"]));
}

#[test]
fn a_list_of_messages_between_prompts_is_still_a_request() {
    let call = json!({ "id": "a", "type": "function", "function": { "name": "f", "arguments": "{}" } });
    let user = json!({ "role": "user", "content": "Go" });
    let list = json!([user, { "role": "assistant", "tool_calls": [call] }, user]);
    for list in [list.to_string(), format!("{list:#}")] {
        let text = format!("[me@box ~]$ cat history.json\n{list}\n[me@box ~]$ ");
        for text in [text.replace('\n', "\r\n"), text] {
            let found = read(&text);
            assert_eq!((found.len(), found[0].line(), codes(&found[0])), (1, Some(2), vec!["request-invalid"]));
        }
    }
}

#[test]
fn an_error_in_a_traceback_is_read_once_with_its_status() {
    let line = "openai.BadRequestError: Error code: 400 - {'error': {'message': 'Too long.', 'param': None}}\n";
    let found = read(&format!("Traceback (most recent call last):\n  File \"a.py\", line 1\n{line}\n{line}"));
    assert_eq!((found.len(), found[0].decoded.reply.ending()), (1, Ending::Error));
    assert_holds!(found[0].decoded.reply.findings[0].message, "HTTP 400");
}
