//! What a request cost, at the list prices that the `genai-prices` crate bundles. It is always an estimate, and none
//! is better than a wrong one. The catalogue is decoded at the first lookup, so ask only for a cost that is needed.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, UNIX_EPOCH};

use blockstop_wire::Dialect;
use blockstop_wire::event::Usage;
use genai_prices::{Calculator, PriceRequest, UsageKey};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::demo_model::DEMO_MODEL;
use crate::exchange::Exchange;

/// Longer than any model's name or ARN.
const MODEL_BYTES: usize = 300;
/// Only their vendors run these, so a local server that names one is a gateway.
const HOSTED_FAMILIES: [&str; 8] = ["claude", "gpt-", "codex-", "gemini", "grok", "o1", "o3", "o4"];
/// Marks of weights that anybody may run, at any price.
const OPEN_WEIGHTS: [&str; 2] = ["gpt-oss", "gguf"];

/// US dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cost(pub f64);

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, dollars) = (if self.0 < 0.0 { "-" } else { "" }, self.0.abs());
        match dollars {
            0.0 => write!(out, "≈ $0"),
            ..0.000_05 => write!(out, "< $0.0001"),
            ..0.009_95 => write!(out, "≈ {sign}${dollars:.4}"),
            ..0.099_5 => write!(out, "≈ {sign}${dollars:.3}"),
            ..99.995 => write!(out, "≈ {sign}${dollars:.2}"),
            _ => write!(out, "≈ {sign}${dollars:.0}"),
        }
    }
}

/// What decides a request's prices.
#[derive(Clone, Copy)]
pub struct PriceBasis<'a> {
    pub model: &'a str,
    /// Where the request went. Empty if that is not known.
    pub url: &'a str,
    pub dialect: Option<Dialect>,
    /// Milliseconds since 1970. At 0, today's prices apply.
    pub started_at: i64,
}

/// What `usage` would cost on the exchange's model, host and date.
pub fn estimate(exchange: &Exchange, usage: &Usage) -> Option<Cost> {
    let (recording, model) = (&exchange.recording, &priced_model(exchange)?);
    let dialect = exchange.pipeline.dialect();
    PriceBasis { model, url: &recording.sent.url, dialect, started_at: recording.started_at }.estimate(usage)
}

/// Only Bedrock's id tells a regional price from a global one. Elsewhere the reply knows best, behind an alias too.
pub fn priced_model(exchange: &Exchange) -> Option<String> {
    let in_path = exchange.recording.sent.model_in_path();
    let model = (in_path.as_deref().filter(|id| is_bedrock_id(id)))
        .or(exchange.reply().model.as_deref().filter(|model| !model.is_empty()))
        .or_else(|| exchange.request.as_ref()?.model.as_deref())
        .or(in_path.as_deref());
    model.filter(|model| model.len() <= MODEL_BYTES).map(str::to_owned)
}

impl PriceBasis<'_> {
    pub fn estimate(&self, usage: &Usage) -> Option<Cost> {
        if self.model == DEMO_MODEL || self.dialect == Some(Dialect::Ollama) {
            return None;
        }
        let counts = billed_counts(usage)?;
        let price = |model: &str, provider: Option<&str>| {
            let mut request = PriceRequest::new(model, &counts);
            request.provider_id = provider;
            let since_1970 = u64::try_from(self.started_at).ok().filter(|&millis| millis > 0);
            request.timestamp = since_1970.and_then(|millis| UNIX_EPOCH.checked_add(Duration::from_millis(millis)));
            genai_prices::calculate(&request).ok().map(|price| Cost(price.total_price))
        };
        // Gateways and clouds put a vendor or a resource's path before the name.
        let name = self.model.rsplit('/').next().unwrap_or(self.model);
        let is_hosted = is_hosted_only(name);
        let url = Url::parse(self.url).ok();
        if !is_hosted && url.as_ref().is_some_and(is_self_hosted) {
            return None;
        }
        let host = url.and_then(|_| Calculator::bundled().find_provider(None, Some(self.url)).ok()?);
        match host.map(|host| host.id()).or_else(|| is_bedrock_id(name).then_some("aws")) {
            Some(host) => price(self.model, Some(host))
                .or_else(|| price(name, Some(host)))
                .or_else(|| price(without_bedrock_prefix(name), None).filter(|_| is_hosted)),
            None if has_open_weights(name) => None,
            None => price(self.model, None).or_else(|| price(name, None)),
        }
    }
}

/// The catalogue counts cached tokens among the input's. `None` if nothing was counted.
fn billed_counts(usage: &Usage) -> Option<genai_prices::Usage> {
    let counts = [
        (UsageKey::INPUT_TOKENS, usage.total_input()),
        (UsageKey::CACHE_READ_TOKENS, usage.cache_read),
        (UsageKey::CACHE_WRITE_TOKENS, usage.cache_write),
        (UsageKey::CACHE_WRITE_1H_TOKENS, usage.cache_write_1h.min(usage.cache_write)),
        (UsageKey::OUTPUT_TOKENS, usage.output),
    ];
    let counted = counts.into_iter().filter_map(|(key, count)| Some((key, count? as f64)));
    (usage.total_input().is_some() || usage.output.is_some()).then(|| counted.collect())
}

/// Such as `us.anthropic.claude-sonnet-4-6` or `amazon.nova-pro-v1:0`.
fn is_bedrock_id(model: &str) -> bool {
    model.starts_with("arn:") || without_bedrock_prefix(model).len() < model.len()
}

/// Bedrock's regions and vendors have no digits, while a version such as `gpt-5.1` has one before its dot.
fn without_bedrock_prefix(mut model: &str) -> &str {
    while let Some((prefix, rest)) = model.split_once('.')
        && prefix.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    {
        model = rest;
    }
    model
}

fn has_open_weights(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    OPEN_WEIGHTS.iter().any(|mark| name.contains(mark))
}

fn is_hosted_only(name: &str) -> bool {
    let plain = without_bedrock_prefix(name);
    let is_bedrocks = plain.len() < name.len() && name.contains(':');
    is_bedrocks || HOSTED_FAMILIES.iter().any(|family| plain.starts_with(family)) && !has_open_weights(name)
}

/// On this machine or its network, or at Ollama, which charges by the month.
fn is_self_hosted(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            !name.contains('.')
                || [".local", ".localhost", ".internal", "ollama.com"].iter().any(|end| name.ends_with(end))
        }
        Some(Host::Ipv4(_) | Host::Ipv6(_)) => true,
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: &str = "http://127.0.0.1:8080/v1/messages";
    const BEDROCK: &str = "https://bedrock-runtime.us-east-1.amazonaws.com/model/x/converse";
    const JUNE_2026: i64 = 1_780_272_000_000;

    fn cents_on(model: &str, url: &str, started_at: i64, usage: Usage) -> Option<i64> {
        let cost = PriceBasis { model, url, dialect: None, started_at }.estimate(&usage)?;
        Some((cost.0 * 100.0).round() as i64)
    }

    /// For 100,000 tokens in.
    fn cents(model: &str, url: &str) -> Option<i64> {
        cents_on(model, url, JUNE_2026, Usage { input: Some(100_000), ..Usage::default() })
    }

    #[test]
    fn a_known_host_has_its_own_price_and_any_other_the_vendors() {
        for url in ["https://api.anthropic.com/v1/messages", "https://llm.example/v1/messages", LOCAL, ""] {
            assert_eq!(cents("claude-sonnet-4-6", url), Some(30), "{url}");
            assert_eq!(cents("anthropic/claude-sonnet-4.6", url), Some(30), "{url}");
        }
        assert_eq!(cents("anthropic/claude-sonnet-4.6:batch", "https://openrouter.ai/api/v1"), Some(15));
        assert_eq!(cents("models/gemini-2.5-flash", LOCAL), Some(3));
        assert_eq!(cents("openai/gpt-4.1", LOCAL), Some(20));
        for url in [BEDROCK, LOCAL, ""] {
            assert_eq!(cents("global.anthropic.claude-sonnet-4-6", url), Some(30), "{url}");
            assert_eq!(cents("us.anthropic.claude-sonnet-4-6", url), Some(33), "{url}");
            assert_eq!(cents("us.amazon.nova-pro-v1:0", url), Some(8), "{url}");
        }
    }

    #[test]
    fn an_unknown_or_local_model_has_no_price() {
        for model in
            ["smollm2", "gpt-oss-20b", "gpt-oss:20b", "mistral-nemo", "deepseek-v3.2", "llama3.2:3b", DEMO_MODEL]
        {
            assert_eq!(cents(model, LOCAL), None, "{model}");
        }
        assert_eq!(cents("no-such-model", "https://api.openai.com/v1/responses"), None);
        assert_eq!(cents("gpt-oss-120b", ""), None);
        assert!(cents("openai/gpt-oss-120b", "https://api.groq.com/openai/v1").is_some());
        assert!(cents("deepseek-chat", "").is_some());
        assert_eq!(cents_on("claude-sonnet-4-6", "", 0, Usage::default()), None);
    }

    #[test]
    fn each_kind_of_token_has_its_rate() {
        let of = |usage| cents_on("claude-sonnet-4-6", "", JUNE_2026, usage);
        let (many, none) = (Some(1_000_000), Usage::default());
        assert_eq!(of(Usage { cache_read: many, ..none }), Some(30));
        assert_eq!(of(Usage { cache_write: many, ..none }), Some(375));
        assert_eq!(of(Usage { cache_write: many, cache_write_1h: many, ..none }), Some(600));
        assert_eq!(of(Usage { input: many, cache_read: many, cache_write_1h: many, output: many, ..none }), Some(1830));
    }

    #[test]
    fn a_long_context_costs_what_it_did_on_the_day() {
        let usage = Usage { input: Some(100_000), cache_read: Some(200_000), ..Usage::default() };
        let february_2026 = 1_771_545_600_000;
        assert_eq!(cents_on("claude-sonnet-4-6", "", february_2026, usage), Some(72));
        assert_eq!(cents_on("claude-sonnet-4-6", "", JUNE_2026, usage), Some(36));
        assert_eq!(cents_on("claude-sonnet-4-6", "", i64::MAX, usage), Some(36));
    }

    #[test]
    fn a_cost_shows_the_digits_that_matter() {
        let shown = [0.0, 0.000_01, 0.000_42, 0.083, 0.25, 12.345_6, 1234.2].map(|sum| Cost(sum).to_string());
        assert_eq!(shown, ["≈ $0", "< $0.0001", "≈ $0.0004", "≈ $0.083", "≈ $0.25", "≈ $12.35", "≈ $1234"]);
    }
}
