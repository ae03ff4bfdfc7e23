//! A capture read as a run: its threads, what is set apart from them, and its totals.

use blockstop_app::capture_run::{RunPage, RunPageRequest, RunPlace};
use blockstop_app::inspector::source::TextSource;
use blockstop_engine::id::CaptureId;
use blockstop_engine::importer::ImportSource;
use blockstop_view::moment::Seek;
use blockstop_view::run::rows::RunItem;
use blockstop_view::transcript::entry::EntryItem;
use blockstop_wire::Dialect;
use serde_json::json;

use crate::support::agent::{AgentRun, Thread};
use crate::support::client::{client, read};
use crate::support::eventually;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, route, run};
use crate::tap::codes;
use crate::{assert_holds, assert_lacks};

pub fn import(world: &World, text: String) -> CaptureId {
    world.engine.importer.import(ImportSource::Text(text), &|_| ()).unwrap().capture.unwrap()
}

pub fn page(world: &World, capture: CaptureId, around: RunPlace) -> RunPage {
    world.client.run.page(RunPageRequest { capture, open: Vec::new(), around, count: 100 }).unwrap()
}

/// A line for each thing that is drawn, but for the names and times of requests.
pub fn lines(page: &RunPage) -> Vec<String> {
    let mut lines = Vec::new();
    for row in &page.rows {
        let mut add = |line: String| lines.push(format!("{}{line}", "  ".repeat(row.depth)));
        let (prompt, reply) = match &row.item {
            RunItem::Thread { title, .. } => {
                add(format!("# {title}"));
                continue;
            }
            RunItem::Aside { title, detail, .. } => {
                add(format!("+ {title}, {}", detail.split(" · ").next().unwrap()));
                continue;
            }
            RunItem::Exchange { prompt, reply, .. } => (prompt, reply),
        };
        prompt.iter().flat_map(|prompt| &prompt.context).for_each(|context| add(format!("({context})")));
        prompt.iter().flat_map(|prompt| &prompt.texts).for_each(|text| add(format!("> {text}")));
        for entry in reply.iter().flat_map(|reply| &reply.entries) {
            match &entry.item {
                EntryItem::Text { text, .. } => add(text.clone()),
                EntryItem::Call(call) => add(match &call.result {
                    Some(result) => format!("{} {:?}: {}", call.name, call.status.tone, result.text),
                    None => call.name.clone(),
                }),
                _ => {}
            }
        }
        reply.iter().flat_map(|reply| &reply.findings).for_each(|finding| add(format!("! {}", finding.code)));
    }
    lines
}

fn imported_lines(world: &World, run: &AgentRun) -> Vec<String> {
    lines(&page(world, import(world, run.har()), RunPlace::Row(0)))
}

#[tokio::test]
async fn subagents_side_requests_retries_and_compactions_are_set_apart_in_a_tap_and_an_import_alike() {
    let (world, run) = (World::new().await, AgentRun::eventful());
    let tap = world.tap();
    run.send(&world.provider, &tap.url).await;
    world.tapped(11).await;
    for capture in [tap.capture.unwrap(), import(&world, run.har())] {
        let folded = page(&world, capture, RunPlace::Row(0));
        assert_eq!(
            lines(&folded),
            [
                "(System prompt, 3 tools and 1 reminder)",
                "> Fix the sum",
                "agent Good: One test.",
                "+ Side request, 1 request",
                "+ Subagent, 2 requests",
                "+ Failed and retried, 1 request",
                "read Bad: <b>No such file</b>",
                "It is **gone**.",
                "+ Side request, 1 request",
                "> Look again",
                "Still gone.",
                "! cache-missed",
                "+ Compaction, 1 request",
                "(System prompt and 2 tools)",
                "> So far: The file with the sum is missing, and was looked for twice.",
                "Understood.",
            ]
        );
        let figures: Vec<_> = folded.totals.figures.iter().map(|one| format!("{} {}", one.value, one.label)).collect();
        let wanted = [
            "11 requests",
            "57.9k · 500 tokens in · out",
            "62% cached · 21.6k written",
            "≈ $0.10 estimated",
            "3 calls",
        ];
        assert_eq!(figures, wanted);

        let rows = world.rows(capture);
        let opened = lines(&page(&world, capture, RunPlace::Exchange(rows[3].id)));
        let inside = ["  > Which tests cover 合計?", "  read Good: assert add(1, 2) == 3", "  One test."];
        assert_eq!(opened[6..9], inside);
        let previous = |at: usize| world.engine.exchanges.previous_of(rows[at].id).unwrap();
        assert_eq!([2, 4, 5, 8].map(previous), [None, Some(rows[1].id), Some(rows[4].id), Some(rows[6].id)]);
        let call = world.client.inspector.view(rows[5].id, Seek::Now).unwrap().calls.remove(0);
        let result = world.lines(TextSource::Result { exchange: rows[5].id, block: 0 }, 80);
        assert_eq!((call.card.status.text.as_str(), result), ("failed", vec!["<b>No such file</b>".into()]));
        assert_eq!(codes(&rows[6]), ["tool-failed"]);
        assert!(!rows[6].summary.odd);

        let next = |from: usize, backwards| {
            world.client.run.next_finding(capture, Some(rows[from].id), backwards).unwrap().map(|next| next.exchange)
        };
        assert_eq!(
            [next(0, false), next(4, false), next(8, false), next(4, true)],
            [4, 8, 4, 8].map(|at| Some(rows[at].id))
        );
    }
}

#[tokio::test]
async fn a_thread_is_followed_in_every_api() {
    for dialect in Dialect::ALL {
        let world = World::speaking(dialect).await;
        let tap = world.tap();
        world.put("in.txt", "東京");
        world.change(|options| options.route = route(dialect, &tap.url));
        world.provider.will_say(Reply::new().reads("in.txt").reads("missing.txt"));
        world.turn("Go").await;
        world.turn("More").await;
        world.tapped(3).await;
        let lines = lines(&page(&world, tap.capture.unwrap(), RunPlace::Row(0)));
        assert_eq!(
            [&lines[1..3], &lines[4..]].concat(),
            ["> Go", "read_file Good: 東京", "Done.", "> More", "Done."],
            "{dialect:?}"
        );
        assert_holds!(lines[3], "read_file Bad", "missing.txt");
    }
}

#[tokio::test]
async fn conversations_that_start_alike_stay_apart_and_one_whose_history_is_pruned_stays_together() {
    let (world, mut run) = (World::new().await, AgentRun::default());
    let [mut one, mut other] = [(); 2].map(|()| Thread::new("You help.", &["read"], "Weather in Lisbon today?"));
    run.calls(&mut one, "read", json!({ "path": "Weather in Lisbon today" }));
    run.calls(&mut other, "read", json!({ "path": "b" }));
    run.calls(one.result("sun", false), "read", json!({ "path": "c" }));
    run.says(other.result("rain", false), "Wet.");
    one.messages()[2]["content"][0]["content"] = json!("[cleared]");
    run.says(one.result("wind", false), "Dry.");
    let opening = ["(System prompt and 1 tool)", "> Weather in Lisbon today?"];
    let first = [&["# Thread 1"], &opening[..], &["read Good: sun", "read Good: wind", "Dry."]].concat();
    let second = [&["# Thread 2"], &opening[..], &["read Good: rain", "Wet."]].concat();
    assert_eq!(imported_lines(&world, &run), [first, second].concat());
}

#[tokio::test]
async fn a_call_may_start_several_subagents_and_a_retry_may_have_a_new_time_in_its_prompt() {
    let (world, mut run) = (World::new().await, AgentRun::default());
    let (mut main, tasks) = (Thread::new("It is 09:00.", &["spawn"], "Go"), ["Count the tests", "Count the files"]);
    run.is_overloaded(&main);
    main.body["system"] = json!("It is 09:01.");
    run.calls(&mut main, "spawn", json!({ "tasks": tasks.map(|task| json!({ "id": 1, "prompt": task })) }));
    tasks.iter().for_each(|task| run.says(&mut Thread::new("You count.", &[], task), "Two."));
    let wanted = ["+ Failed and retried, 1 request", "spawn", "+ Subagent, 1 request", "+ Subagent, 1 request"];
    assert_eq!(imported_lines(&world, &run)[2..], wanted);

    // A run is followed into a subagent, but not into a side request.
    run.says(&mut Thread::new("Name the chat.", &[], "Go"), "Counting");
    let capture = import(&world, run.har());
    let followed = page(&world, capture, RunPlace::Latest);
    assert_eq!(followed.selected, Some(world.rows(capture)[3].id));
    assert_eq!(
        lines(&followed)[6..],
        ["  (System prompt)", "  > Count the files", "  Two.", "  + Side request, 1 request"]
    );
}

#[tokio::test]
async fn a_call_takes_from_the_end_of_its_reply_to_the_next_request() {
    let (world, mut run) = (World::new().await, AgentRun::default());
    let mut thread = Thread::new("", &["read"], "Go");
    run.calls(&mut thread, "read", json!({}));
    run.seconds += 3;
    run.says(thread.result("no", true), "Oh.");
    let page = page(&world, import(&world, run.har()), RunPlace::Row(0));
    assert_holds!(
        serde_json::to_string(&page.rows[0]).unwrap(),
        "failed · 4.0 s",
        "1.0 s · 10 in · 50 out · ≈ $0.0008"
    );
}

#[tokio::test]
async fn a_default_that_is_sent_back_and_a_request_to_no_model_are_no_faults() {
    let (world, mut agent) = (World::new().await, AgentRun::default());
    let tap = world.tap();
    world.provider.overlook_rules();
    world.provider.will(Answer::http(404, "application/json", ""));
    read(client().head(format!("{}/api/hello", tap.url))).await;
    let mut thread = Thread::new("", &["edit"], "Go");
    for all in [false, true] {
        agent.calls(&mut thread, "edit", json!({ "path": "a" }));
        thread.messages().last_mut().unwrap()["content"][0]["input"]["all"] = json!(all);
        thread.result("done", false);
    }
    agent.says(&mut thread, "Done.");
    agent.send(&world.provider, &tap.url).await;
    let rows = world.tapped(4).await;
    assert_eq!(Vec::from_iter(rows.iter().map(codes)), [vec![], vec![], vec![], vec!["input-changed"]]);
    assert_eq!((rows[0].summary.odd, rows[1].summary.source.as_str()), (false, "request 1"));
    let capture = tap.capture.unwrap();
    assert_eq!(world.engine.captures.list().unwrap()[0].requests, 3);
    assert_eq!(lines(&page(&world, capture, RunPlace::Latest)).pop().unwrap(), "+ Not to a model, 1 request");

    let exported = run(&mut world.command(&["export", "--capture", &capture.to_string()])).await;
    world.put("run.blockstop", exported.out);
    let inspected = run(&mut world.command(&["inspect", world.path("run.blockstop").to_str().unwrap()])).await;
    assert_lacks!(inspected.out, "connection-dropped");
    assert_holds!(inspected.out, "HTTP 404", "1 broken");
}

#[tokio::test]
async fn a_transcript_reads_as_a_conversation_with_its_subagents() {
    let world = World::new().await;
    let line = |kind: &str, agent: Option<&str>, second: u32, content: serde_json::Value| {
        let message = json!({ "id": format!("msg_{second}"), "role": kind, "model": "m", "content": content });
        let time = format!("2026-06-01T00:00:{second:02}Z");
        let line = json!({ "type": kind, "uuid": second.to_string(), "sessionId": "s", "agentId": agent, "timestamp": time, "message": message });
        format!("{line}\n")
    };
    let text = |text: &str| json!([{ "type": "text", "text": text }]);
    let file = [
        line("user", None, 0, json!("Count the tests")),
        line("assistant", None, 1, json!([{ "type": "tool_use", "id": "t1", "name": "Agent", "input": {} }])),
        line("user", Some("a"), 2, json!("Count them")),
        line("assistant", Some("a"), 3, text("Two.")),
        line("user", None, 8, json!([{ "type": "tool_result", "tool_use_id": "t1", "content": text("Two.") }])),
        line("assistant", None, 9, text("There are two.")),
    ];
    let page = page(&world, import(&world, file.concat()), RunPlace::Row(0));
    assert_eq!(lines(&page), ["> Count the tests", "Agent Good: Two.", "+ Subagent, 1 request", "There are two."]);
    assert_holds!(serde_json::to_string(&page.rows[0]).unwrap(), "7.0 s");
}

#[tokio::test]
async fn a_capture_that_was_stored_without_threads_gets_them_when_it_is_opened() {
    let mut world = World::new().await;
    let capture = import(&world, AgentRun::eventful().har());
    let wanted = page(&world, capture, RunPlace::Row(0));
    let older = "DELETE FROM added_messages;
        UPDATE captured SET link = NULL, summary = json_remove(summary, '$.usage', '$.cost', '$.is_non_model')";
    rusqlite::Connection::open(world.home().join("blockstop.db")).unwrap().execute_batch(older).unwrap();
    world.reopen(&world.home());
    let linked = async || Some(page(&world, capture, RunPlace::Row(0))).filter(|page| lines(page) == lines(&wanted));
    assert_eq!(eventually("its threads", linked).await.totals.figures, wanted.totals.figures);
}

#[tokio::test]
async fn a_long_run_is_handed_out_around_the_place_that_is_asked_for() {
    let (world, mut run) = (World::new().await, AgentRun::default());
    let mut thread = Thread::new("", &["read"], "Go");
    for step in 0..150 {
        run.calls(&mut thread, "read", json!({}));
        thread.result(&format!("result {step}"), false);
    }
    let capture = import(&world, run.har());
    let sought = page(&world, capture, RunPlace::Exchange(world.rows(capture)[0].id));
    assert_eq!((sought.total, sought.from, sought.rows.len(), sought.totals.bars.len()), (150, 0, 100, 22));
    let end = page(&world, capture, RunPlace::Latest);
    assert_eq!(
        (end.from, end.around, &lines(&end)[98..]),
        (50, 149, &["read Good: result 148".into(), "read".into()][..])
    );
}
