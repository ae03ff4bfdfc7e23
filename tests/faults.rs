//! The one fault injector, in a chat, a tap and a replay.

use std::time::Duration;

use blockstop_app::traffic::arm;
use blockstop_engine::net::faults::{FaultKind, FaultPoint, Faults};
use blockstop_view::moment::Seek;
use blockstop_wire::input::Verdict;
use blockstop_wire::{Dialect, Pipeline};

use crate::assert_holds;
use crate::support::client::{ASKS, post, read};
use crate::support::speak::Reply;
use crate::support::world::World;

fn once(fault: FaultKind, point: FaultPoint) -> Faults {
    Faults { fault: Some((fault, point)), once: true, ..Faults::default() }
}

#[tokio::test]
async fn a_fault_inside_the_next_input_strikes_a_chat_once_and_the_retry_succeeds() {
    for dialect in Dialect::ALL {
        for (fault, title) in [
            (FaultKind::Cut, "lost its connection"),
            (FaultKind::Error, "provider error"),
            (FaultKind::Stall, "stalled"),
        ] {
            let mut world = World::speaking(dialect).await;
            world.turn_options.timeouts.fail_after =
                Duration::from_secs(if fault == FaultKind::Stall { 2 } else { 600 });
            arm(&world.engine, None, once(fault, FaultPoint::Input)).unwrap();
            world.turn("No call in this one").await;
            let reply = Reply::text("Writing.").writes("out.txt", "the whole content");
            world.provider.will_say(reply.clone()).will_say(reply);
            world.turn("Go").await;
            let notice = world.notice().await;
            // Gemini's fragments are whole values or their pieces, and Ollama's calls come whole or not at all.
            let place = match dialect {
                Dialect::Gemini => "16 bytes into write_file",
                Dialect::Ollama => "",
                _ => "12 bytes into write_file",
            };
            assert_holds!(format!("{notice:?}"), title, place);
            let findings = world.client.inspector.view(notice.exchange.unwrap(), Seek::Now).unwrap().findings;
            assert_eq!((findings.last().unwrap().finding.code.name(), world.file("out.txt")), ("fault-injected", None));
            world.retry().await;
            assert_eq!(world.file("out.txt").unwrap(), "the whole content");
        }
    }
}

#[tokio::test]
async fn an_input_that_comes_in_one_piece_is_still_cut_inside() {
    for dialect in Dialect::ALL {
        for fault in [FaultKind::Cut, FaultKind::Error] {
            let world = World::speaking(dialect).await;
            let tap = world.tap();
            arm(&world.engine, Some(tap.port), once(fault, FaultPoint::Input)).unwrap();
            world.provider.will_say(Reply::new().calls("t", r#"{"a":1}"#));
            let got = read(post(&tap.url, ASKS).header("accept-encoding", "gzip")).await;
            let mut pipeline = Pipeline::default();
            pipeline.push(&got.body(), 0);
            pipeline.finish();
            let is_cut = match pipeline.reply().calls().next() {
                Some((_, call)) => matches!(call.verdict, Some(Verdict::Cut(_))),
                None => dialect == Dialect::Ollama,
            };
            assert!(is_cut && got.broken == (fault == FaultKind::Cut), "{dialect:?} {fault:?}");
            assert_eq!(
                pipeline.reply().error.as_ref().map(|error| error.retryable),
                (fault == FaultKind::Error).then_some(Some(true))
            );
            assert!(!world.provider.last().headers.contains_key("accept-encoding"));
            assert_eq!(world.tapped(1).await[0].summary.bytes, got.body().len());
        }
    }
}

#[tokio::test]
async fn serve_cuts_after_exactly_that_many_bytes_every_time() {
    let world = World::new().await;
    let bytes = Reply::text("東京").reads("a").speak(world.dialect).bytes();
    world.put("reply.sse", &bytes);
    for at in [0, 1, 333, bytes.len(), bytes.len() + 1] {
        let (_serve, url) = world.listen(&["serve", "folder/reply.sse", "--cut-at", &at.to_string()]).await;
        for _ in 0..2 {
            let got = read(post(&url, ASKS)).await;
            assert_eq!(
                (got.status, got.body(), got.broken),
                (200, bytes[..at.min(bytes.len())].to_vec(), at <= bytes.len())
            );
        }
    }
    let (_serve, url) = world.listen(&["serve", "folder/reply.sse", "--split", "--once"]).await;
    let (split, plain) = (read(post(&url, ASKS)).await, read(post(&url, ASKS)).await);
    assert_eq!((split.chunks.len(), split.body()), (bytes.len(), bytes.clone()));
    assert!(plain.chunks.len() < 20 && plain.body() == bytes);
}
