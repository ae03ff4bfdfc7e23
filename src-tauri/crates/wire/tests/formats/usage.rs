//! Token counts, which each API and server splits in its own way, and which a cost is worked out from.

use blockstop_wire::Dialect;
use blockstop_wire::event::Usage;
use serde_json::{Value, json};

use crate::streams::{framed, read_bytes};

/// In, read from the cache, written to it, written for an hour, and out.
fn counts(dialect: Dialect, events: &[Value]) -> [u64; 5] {
    let Usage { input, cache_read, cache_write, cache_write_1h, output } =
        read_bytes(&framed(dialect, events), usize::MAX).usage;
    [input, cache_read, cache_write, cache_write_1h, output].map(Option::unwrap_or_default)
}

#[test]
fn a_compatible_servers_cached_and_thought_tokens_are_each_counted_once() {
    for (more, expected) in [
        (json!({ "prompt_tokens_details": { "cached_tokens": 60, "cache_write_tokens": 30 } }), [10, 60, 30, 0, 5]),
        (json!({ "prompt_cache_hit_tokens": 60, "prompt_cache_miss_tokens": 40 }), [40, 60, 0, 0, 5]),
        (json!({ "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30 }), [10, 60, 30, 0, 5]),
        (json!({ "cache_creation_input_tokens": 900 }), [100, 0, 900, 0, 5]),
        (json!({ "total_tokens": 105, "completion_tokens_details": { "reasoning_tokens": 3 } }), [100, 0, 0, 0, 5]),
        (json!({ "total_tokens": 125 }), [100, 0, 0, 0, 25]),
    ] {
        let mut usage = more.clone();
        (usage["prompt_tokens"], usage["completion_tokens"]) = (100.into(), 5.into());
        let choice = json!({ "index": 0, "delta": { "content": "Hi" }, "finish_reason": "stop" });
        let chunk = json!({ "object": "chat.completion.chunk", "choices": [choice], "usage": usage });
        assert_eq!(counts(Dialect::OpenaiChat, &[chunk]), expected, "{more}");
    }
}

#[test]
fn what_is_cached_for_an_hour_is_told_apart() {
    let by_life = json!({ "ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20 });
    let usage = json!({ "input_tokens": 3, "cache_creation_input_tokens": 30, "cache_creation": by_life });
    let start = json!({ "type": "message_start", "message": { "role": "assistant", "content": [], "usage": usage } });
    let end = json!({ "type": "message_delta", "delta": {}, "usage": { "output_tokens": 5 } });
    assert_eq!(counts(Dialect::Anthropic, &[start, end]), [3, 0, 30, 20, 5]);

    let by_life = json!([{ "ttl": "1h", "inputTokens": 20 }, { "ttl": "5m", "inputTokens": 10 }]);
    let usage = json!({ "inputTokens": 3, "outputTokens": 5, "cacheWriteInputTokens": 30, "cacheDetails": by_life });
    let events = [json!({ "messageStart": { "role": "assistant" } }), json!({ "metadata": { "usage": usage } })];
    assert_eq!(counts(Dialect::BedrockConverse, &events), [3, 0, 30, 20, 5]);
}
