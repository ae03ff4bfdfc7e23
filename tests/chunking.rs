//! However the network splits a stream, whole or damaged, the reply is the same.

use blockstop_wire::{Dialect, Pipeline};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::speak::Reply;

fn read<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> Pipeline {
    let mut pipeline = Pipeline::default();
    chunks.for_each(|chunk| pipeline.push(chunk, 0));
    pipeline.finish();
    pipeline
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn any_chunking_of_a_stream_gives_the_same_reply(
        dialect in prop::sample::select(Dialect::ALL.to_vec()),
        (text, content) in ("\\PC{1,20}", "(\\PC|\n){0,40}"),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        damage in prop::option::of((any::<Index>(), any::<u8>(), any::<Index>())),
        sizes in prop::collection::vec(prop_oneof![1..4_usize, 1..300_usize], 1..12),
    ) {
        let spoken = Reply::new().thinks(&text, "sig").says(&text).reads("a").writes("b", &content).speak(dialect);
        let mut body = spoken.bytes();
        if !dialect.vendor().uses_aws_signing {
            body = format!("\u{feff}{}", String::from_utf8(body).unwrap().replace('\n', line_end)).into_bytes();
        }
        if let Some((at, byte, end)) = damage {
            *at.get_mut(&mut body) = byte;
            body.truncate(end.index(2 * body.len()));
        }
        let mut rest = body.as_slice();
        let split = read(sizes.iter().cycle().map_while(|size| rest.split_off(..rest.len().min(*size)).filter(|chunk| !chunk.is_empty())));
        let whole = read([body.as_slice()].into_iter());
        prop_assert_eq!((split.reply(), split.log()), (whole.reply(), whole.log()));
        if damage.is_none() {
            let (_, write) = whole.reply().calls().next_back().unwrap();
            let input: serde_json::Value = write.verdict.as_ref().unwrap().input().unwrap().json().read().unwrap();
            prop_assert_eq!((whole.reply().text(), input["content"].as_str(), &whole.reply().findings[..]), (text, Some(content.as_str()), &[][..]));
        }
    }
}

/// A long chunk is framed on a second thread.
#[test]
fn a_long_stream_reads_the_same_in_one_chunk_as_in_many_whether_whole_or_damaged() {
    for dialect in Dialect::ALL {
        let lines = if dialect == Dialect::Ollama { 40_000 } else { 4000 };
        let whole = Reply::new().writes("b", &"東京 \"x\"\n".repeat(lines)).speak(dialect).bytes();
        let mut damaged = whole.clone();
        damaged[whole.len() / 2] = 0xff;
        for (body, is_valid) in [(&whole[..], true), (&whole[..whole.len() / 2], false), (&damaged, false)] {
            let (split, at_once) = (read(body.chunks(1000)), read([body].into_iter()));
            assert!(body.len() > 200_000 && (split.reply(), split.log()) == (at_once.reply(), at_once.log()));
            let input = at_once.reply().calls().find_map(|(_, call)| call.verdict.as_ref()?.input());
            assert!(!is_valid || input.is_some());
        }
    }
}
