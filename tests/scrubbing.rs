//! Time travel and linked views.

use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_engine::importer::ImportSource;
use blockstop_recording::id::ExchangeId;
use blockstop_view::highlight::Selection;
use blockstop_view::lines::page::{EventFilter, Line, Mark};
use blockstop_view::lines::values::ValueLookup;
use blockstop_view::moment::Seek;
use blockstop_wire::rewind::ReplySeeker;
use blockstop_wire::{Dialect, Pipeline};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use crate::assert_holds;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::World;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(500))]

    /// The streams are bent too: events are lost, repeated and damaged, and generations restart.
    #[test]
    fn scrubbing_to_an_event_gives_the_state_of_a_stream_that_ended_there(
        dialect in prop::sample::select(Dialect::ALL.to_vec()),
        (text, content) in ("\\PC{1,20}", "(\\PC|\n){0,60}"),
        odd_input in prop::sample::select(vec!["", "{}{\"a\": 1}", "{\"a\": tru}", "{\"a\": 1, \"a\": 2}", "{\"cut"]),
        bends in prop::collection::vec((0..3, any::<Index>(), any::<Index>()), 0..3),
        stops in prop::collection::vec(any::<Index>(), 1..8),
    ) {
        let mut events = Reply::new().thinks(&text, "sig").says(&text).calls("odd", odd_input).writes("b", &content).speak(dialect).events;
        for (bend, at, other) in bends {
            let at = at.index(events.len());
            match bend {
                0 => drop(events.remove(at)),
                1 => events.insert(at, other.get(&events).clone()),
                _ => *other.get_mut(&mut events[at]) = 0xff,
            }
        }
        let body = events.concat();
        let mut whole = Pipeline::rewindable();
        whole.push(&body, 0);
        whole.finish();
        let mut seeker = ReplySeeker::default();
        for stop in stops {
            let arrived = stop.index(whole.log().len() + 1);
            seeker.seek(whole.recorded_events().unwrap(), arrived as u32);
            let (mut shorter, mut bytes) = (Pipeline::default(), body.chunks(1));
            while shorter.log().len() < arrived {
                shorter.push(bytes.next().unwrap(), 0);
            }
            prop_assert_eq!(seeker.reply(), shorter.reply());
        }
    }
}

fn import(world: &World, bytes: &[u8]) -> ExchangeId {
    world.put("stream", bytes);
    world.rows(
        world
            .engine
            .importer
            .import(ImportSource::Paths(vec![world.path("stream")]), &|_| ())
            .unwrap()
            .capture
            .unwrap(),
    )[0]
    .id
}

fn shown(world: &World, request: &PageRequest) -> Vec<String> {
    world.client.inspector.page(request).unwrap().lines.iter().map(Line::text).collect()
}

fn marked(world: &World, source: TextSource, mark: Option<Mark>) -> String {
    let mut request = PageRequest::of(source, 200, 500);
    request.viewport.mark = mark;
    let page = world.client.inspector.page(&request).unwrap();
    page.lines.iter().flat_map(|line| &line.spans).filter(|span| span.3).map(|span| span.1.as_str()).collect()
}

#[tokio::test]
async fn every_view_of_an_earlier_moment_is_what_the_live_stream_showed_then() {
    let world = World::new().await;
    let input = json!({ "days": [{ "plan": "Rainy, so the museums in Ueno and afterwards the river\n東京の天気は晴れです", "n": -1.5 }, null] });
    let spoken = Reply::text("Planning.").calls("plan", &input).speak(world.dialect);
    world.provider.will(Answer::in_turns(spoken.content_type, &spoken.events));
    world.begin("Go").await;
    let exchange = ExchangeId::Stored(1);
    let views = |until: Option<u32>| {
        let sources = [
            TextSource::Snapshot { exchange, block: 1 },
            TextSource::Raw { exchange, block: 1 },
            TextSource::Events { exchange },
        ];
        let pages = sources.map(|source| {
            world.client.inspector.page(&PageRequest { until, ..PageRequest::of(source, 24, 500) }).unwrap().lines
        });
        let view = world.client.inspector.view(exchange, until.map_or(Seek::Now, Seek::Events)).unwrap();
        let calls: Vec<_> =
            view.calls.iter().map(|call| (call.path.clone(), call.figures.clone(), call.json.clone())).collect();
        (pages, calls, view.moment.label)
    };
    let mut live = Vec::new();
    for arrived in 1..=spoken.stop as u32 {
        let has_come =
            async || world.client.inspector.view(exchange, Seek::Now).ok().filter(|view| view.moment.events == arrived);
        crate::support::eventually("the event", has_come).await;
        live.push((arrived, views(None)));
        world.provider.release();
    }
    world.provider.release();
    world.idle().await;
    fastrand::shuffle(&mut live);
    for (arrived, then) in live {
        let mut now = views(Some(arrived));
        // The numbers in the list of events are padded to the width of the last.
        let unpadded =
            |lines: &[Line]| lines.iter().map(|line| line.text().trim_start().to_owned()).collect::<Vec<_>>();
        assert_eq!(unpadded(&std::mem::take(&mut now.0[2])), unpadded(&then.0[2]));
        assert_eq!((&now.0[..2], now.1, now.2), (&then.0[..2], then.1, then.2), "after {arrived} events");
    }
    let timeline = world.client.inspector.timeline(exchange, 4000).unwrap();
    assert_holds!(timeline.figures, "first token", "longest gap");
    assert_eq!(timeline.lanes.iter().map(|lane| lane.label.as_str()).collect::<Vec<_>>(), ["[0] text", "[1] plan"]);
    let middle = world.client.inspector.view(exchange, Seek::Events(7)).unwrap().moment;
    assert_eq!(world.client.inspector.view(exchange, Seek::Along(middle.along)).unwrap().moment.until, Some(7));
}

#[tokio::test]
async fn a_value_a_fragment_an_event_and_a_finding_each_light_up_the_others() {
    let world = World::new().await;
    let exchange = import(
        &world,
        &Reply::new()
            .calls("t", r#"{}{"city": "Tokyo", "days": [1, 2]}"#)
            .calls("u", r#"{"count": 12x}"#)
            .speak(world.dialect)
            .bytes(),
    );
    let (tree, raw) = (TextSource::Snapshot { exchange, block: 0 }, TextSource::Raw { exchange, block: 0 });
    let link = |pick| world.client.inspector.highlight(exchange, None, pick).unwrap();

    let hit = world.client.inspector.find_value(tree, None, &ValueLookup::Find("TOKYO".into(), 0)).unwrap().unwrap();
    let value = link(Selection::Value { block: 0, mark: hit.mark });
    assert_eq!(
        (hit.path.as_str(), marked(&world, raw, value.raw).as_str(), value.events),
        ("city", "Tokyo", Some(Mark(3, 4)))
    );
    assert_eq!(world.client.inspector.value_text(tree, None, hit.mark.0 as usize).unwrap(), "Tokyo");
    let event = link(Selection::Event(3));
    assert_eq!(event, link(Selection::Fragment { block: 0, at: 15 }));
    assert_eq!(
        (marked(&world, raw, event.raw).as_str(), marked(&world, tree, event.snapshot).as_str()),
        ("Tokyo\", \"day", "Tokyo\"day")
    );
    let finding = link(Selection::Finding(1));
    assert_eq!(
        (marked(&world, TextSource::Raw { exchange, block: 1 }, finding.raw).as_str(), finding.events),
        ("x", Some(Mark(8, 9)))
    );
    assert_eq!(world.client.inspector.timeline(exchange, 100).unwrap().figures, "no timing, so it steps by event");

    // The window names a line by its first span.
    let days = world.client.inspector.page(&PageRequest::of(tree, 80, 99)).unwrap().lines[2].spans[0].2;
    let mut folded = PageRequest::of(tree, 80, 99);
    folded.viewport.filter.folded = vec![days];
    assert_eq!(shown(&world, &folded), ["{", "  city: \"Tokyo\"", "  days: [ … ]", "}"]);
    let filtered = |filter| {
        let mut request = PageRequest::of(TextSource::Events { exchange }, 80, 99);
        request.viewport.filter.events = filter;
        world.client.inspector.page(&request).unwrap().lines.iter().map(|line| line.spans[0].2).collect::<Vec<_>>()
    };
    assert_eq!(
        filtered(EventFilter { block: Some(1), kind: Some("input_json_delta".into()), text: String::new() }),
        [7, 8]
    );
    assert_eq!(filtered(EventFilter { text: "tokyo".into(), ..EventFilter::default() }), [3]);
}

#[tokio::test]
async fn an_event_shows_its_exact_bytes_and_where_the_network_split_it() {
    let world = World::new().await;
    let stream = b"event: message_start\r\ndata: {\"type\":\"message_start\",\"message\":{\"id\":\"\xff\"}}\r\n\r\n";
    world.provider.will(Answer::in_turns("text/event-stream", &[stream[..9].to_vec(), stream[9..].to_vec()])).release();
    world.turn("Go").await;
    let page = world
        .client
        .inspector
        .page(&PageRequest::of(TextSource::Bytes { exchange: ExchangeId::Stored(1), event: 0 }, 200, 9))
        .unwrap();
    assert_eq!(page.note, "77 bytes from byte 0 · chunk 0 to 1");
    assert_eq!(
        page.lines[0].spans.iter().map(|span| span.1.as_str()).collect::<Vec<_>>(),
        ["event: me", "ssage_start", "\\r", "↵"]
    );
    assert_holds!(page.lines[1].text(), r#""id":"\xff""#);

    let exchange = import(&world, &Reply::text("Hi").speak(Dialect::BedrockInvoke).bytes());
    assert_holds!(
        world.lines(TextSource::Frame { exchange, event: 2 }, 200).concat(),
        "CRCs",
        ":event-type: chunk",
        "\"text\":\"Hi\""
    );
    assert!(world.lines(TextSource::Bytes { exchange, event: 0 }, 80)[0].starts_with("       0  00 00 "));
}
