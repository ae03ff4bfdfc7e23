//! Findings about when events arrived. A recording with no timing has none.

use crate::finding::{Code, Finding};
use crate::reply::LoggedEvent;

const SILENCE_MICROS: u64 = 15_000_000;
/// A reply counts as buffered if it has this many events, was this long in coming, and then nine
/// tenths of them arrived within this burst.
const BUFFERED_EVENTS: usize = 20;
const BUFFERED_WAIT_MICROS: u64 = 1_000_000;
const BUFFERED_BURST_MICROS: u64 = 25_000;

pub fn explain(log: &[LoggedEvent]) -> Vec<Finding> {
    let timed = (0..log.len() as u32).zip(log).filter(|(_, logged)| logged.has_content && logged.micros > 0);
    let moments = timed.map(|(event, logged)| logged.moment(event));
    let seconds = |micros: u64| micros as f64 / 1e6;
    let before = std::iter::once(0).chain(moments.clone().map(|moment| moment.micros));
    let gaps = moments.clone().zip(before).map(|(moment, before)| (moment, moment.micros.saturating_sub(before)));
    let silences = gaps.filter(|(_, gap)| *gap >= SILENCE_MICROS).map(|(moment, gap)| {
        Finding::new(
            Code::LongSilence,
            format!("No content arrived for {:.1} s before this event.", seconds(gap)),
            moment.place,
            None,
        )
    });
    let mut findings: Vec<_> = silences.collect();
    let count = moments.clone().count();
    if count >= BUFFERED_EVENTS
        && let Some((first, last)) = moments.clone().nth(count / 10).zip(moments.clone().next_back())
        && first.micros >= BUFFERED_WAIT_MICROS
        && last.micros.saturating_sub(first.micros) <= BUFFERED_BURST_MICROS
    {
        let message =
            format!("Nearly all of the {count} events arrived at once, after {:.1} s.", seconds(first.micros));
        findings.push(Finding::new(Code::ResponseBuffered, message, first.place, None));
    }
    findings
}
