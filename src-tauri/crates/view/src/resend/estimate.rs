//! What a batch of a resend is likely to cost, going by the recorded exchange's tokens.

use blockstop_recording::cost::{Cost, PriceBasis};
use blockstop_recording::resend::original::Original;
use blockstop_recording::units::tokens;
use blockstop_wire::event::Usage;
use serde::Serialize;
use ts_rs::TS;

/// For a recording that reports no tokens.
const BYTES_A_TOKEN: u64 = 4;
const USUAL_OUTPUT: u64 = 300;

pub struct PlannedRequests<'a> {
    pub basis: PriceBasis<'a>,
    pub body_bytes: usize,
    pub times: u32,
}

#[derive(Debug, Serialize, TS)]
pub struct BatchEstimate {
    /// Such as `≈ $0.90`. `None` unless every variant's model has a price.
    pub cost: Option<String>,
    /// A sentence or two.
    pub detail: String,
}

impl BatchEstimate {
    pub fn of(original: &Original, planned: &[PlannedRequests]) -> Self {
        let (mut input, mut likely, mut uncached) = (0u64, Some(Cost::default()), Some(Cost::default()));
        for PlannedRequests { basis, body_bytes, times } in planned {
            let recorded = original.usage.total_input().filter(|tokens| *tokens > 0);
            let added = (*body_bytes as i64 - original.body.len() as i64) / BYTES_A_TOKEN as i64;
            let all = recorded.map_or(*body_bytes as u64 / BYTES_A_TOKEN, |all| all.saturating_add_signed(added));
            let Usage { cache_read, cache_write, output, .. } = original.usage;
            let cached = cache_read.unwrap_or(0).saturating_add(cache_write.unwrap_or(0)).min(all);
            let cold = Usage { input: Some(all), output: output.or(Some(USUAL_OUTPUT)), ..Usage::default() };
            // A variant's first request puts into the cache what the recorded one had there, and the others read it.
            let first = Usage { input: Some(all - cached), cache_write: Some(cached), ..cold };
            let later = Usage { cache_write: None, cache_read: Some(cached), ..first };
            let price = |usage: &Usage, times: u32| basis.estimate(usage).map(|cost| Cost(cost.0 * f64::from(times)));
            let sum = |one: Option<Cost>, other: Option<Cost>| Some(one? + other?);
            likely = sum(likely, sum(price(&first, 1), price(&later, times.saturating_sub(1))));
            uncached = sum(uncached, price(&cold, *times));
            input = input.saturating_add(all.saturating_mul(u64::from(*times)));
        }
        let read = format!("About {} tokens go in.", tokens(input));
        let detail = match likely.zip(uncached) {
            None => format!("{read} No price is known for this model there."),
            Some((likely, uncached)) if uncached.0 > likely.0 * 1.2 => format!("{read} With no cache, {uncached}."),
            Some(_) => read,
        };
        Self { cost: likely.map(|cost| cost.to_string()), detail }
    }
}
