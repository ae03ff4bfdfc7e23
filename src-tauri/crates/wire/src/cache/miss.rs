//! Whether a request read far less from the cache than its thread's last one had put there, and why.

use std::time::Duration;

use super::prefix::{CachePrefix, PrefixChange};
use crate::event::Usage;
use crate::finding::{Code, ExchangeFinding, MissCause};
use crate::words::count;

/// Most providers cache nothing shorter.
const FEWEST_TOKENS: u64 = 1024;
/// The models whose providers cache a prefix with no marker.
const CACHED_AUTOMATICALLY: [&str; 9] =
    ["gpt-4", "gpt-5", "gpt-6", "codex-", "o3", "o4", "gemini-", "grok-", "deepseek-"];

/// A request that has been answered.
#[derive(Clone, Copy)]
pub struct CachedRequest<'a> {
    /// What a sentence calls it.
    pub name: &'a str,
    pub prefix: &'a CachePrefix,
    pub usage: Usage,
    /// Milliseconds since 1970, or 0 if that is not known.
    pub started_at: i64,
}

pub struct CacheMiss {
    pub finding: ExchangeFinding,
    /// The usage that the request would have had with a hit. `None` if there may be no cache at all.
    pub with_hit: Option<Usage>,
}

impl CacheMiss {
    /// `change` is the first thing in `later` that differs from `earlier`.
    pub fn between(earlier: CachedRequest, later: CachedRequest, change: Option<&PrefixChange>) -> Option<Self> {
        let read_before = earlier.usage.cache_read.unwrap_or(0);
        let written_before = earlier.usage.cache_write.unwrap_or(0);
        // A provider that counts no writes caches whatever it can, and promises nothing.
        let is_automatic = written_before == 0 && earlier.prefix.marked.is_none();
        let model = earlier.prefix.model.as_deref().unwrap_or_default().rsplit('/').next().unwrap_or_default();
        let is_proven = read_before > 0
            || written_before > 0
            || CACHED_AUTOMATICALLY.iter().any(|family| model.starts_with(family));
        let has_cache = read_before > 0 || change.is_some() && (is_proven || later.usage.cache_read.is_some());
        let cached = match earlier.usage.cache_write {
            Some(written) if !is_automatic || read_before == 0 => read_before.saturating_add(written),
            _ if has_cache => earlier.usage.total_input()?,
            _ => 0,
        };
        let expected = cached.min(later.usage.total_input()?);
        let lost = expected.saturating_sub(later.usage.cache_read.unwrap_or(0));
        // Providers drop old reasoning by themselves, so a shortfall that has no visible cause must be larger.
        if lost < FEWEST_TOKENS || lost <= expected / if change.is_some() { 4 } else { 2 } {
            return None;
        }

        let since = earlier.name;
        let pause = Duration::from_millis(later.started_at.saturating_sub(earlier.started_at).max(0) as u64);
        let expiry = (earlier.started_at > 0 && pause > earlier.prefix.lifetime).then(|| {
            let [pause, lifetime] = [pause, earlier.prefix.lifetime].map(minutes);
            format!("{pause} had passed since {since}, and the cache is kept for {lifetime}")
        });
        let outcome = format!("so {} had to be read again without the cache.", count(lost as usize, "token"));
        let (cause, message) = match (change, expiry) {
            (Some(change), _) if !is_proven => (
                MissCause::Unproven,
                format!("{}, which would miss a cache. This thread has had no hit, so there may be none.", change.what),
            ),
            (Some(change), None) => (change.cause, format!("{}, {outcome}", change.what)),
            (Some(change), Some(expiry)) => {
                (change.cause, format!("{}, {outcome} It may have expired anyway: {expiry}.", change.what))
            }
            (None, Some(expiry)) => (MissCause::Expired, format!("{expiry}, {outcome}")),
            (None, None) if earlier.prefix.marked.is_some() && later.prefix.marked.is_none() => {
                (MissCause::NoMarker, format!("The request has no cache marker, as {since} had, {outcome}"))
            }
            (None, None) if later.prefix.marked < earlier.prefix.marked && !later.prefix.is_partial => {
                (MissCause::NoMarker, format!("The last cache marker stands earlier than in {since}, {outcome}"))
            }
            (None, None) => {
                let time = if earlier.started_at > 0 { "" } else { " The time between them is not known." };
                let tokens = count(lost as usize, "token");
                let message = format!(
                    "Nothing in the prefix differs from {since}, yet {tokens} had to be read again without the cache.{time}"
                );
                (if is_automatic { MissCause::BestEffort } else { MissCause::Unknown }, message)
            }
        };
        let request_path = change.and_then(|change| change.request_path.clone());
        let finding =
            ExchangeFinding { request_path, miss: Some(cause), ..ExchangeFinding::new(Code::CacheMissed, message) };
        Some(Self { finding, with_hit: is_proven.then(|| later.usage.with_cache_hit(lost)) })
    }
}

fn minutes(time: Duration) -> String {
    match time.as_secs().div_ceil(60) as usize {
        minutes @ ..120 => count(minutes, "minute"),
        minutes => count(minutes / 60, "hour"),
    }
}
