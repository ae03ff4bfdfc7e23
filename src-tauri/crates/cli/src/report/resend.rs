//! A resend, written for a person: each reply in a line, and each variant in a few.

use std::io::{self, Write};

use anstyle::Style;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::resend::trial::Trial;
use blockstop_recording::summary::ExchangeSummary;
use blockstop_recording::units::duration;
use blockstop_recording::untrusted::printable;
use blockstop_view::resend::card::{VariantCard, outcome_status};
use blockstop_view::status::Tone;

use super::styles::{BAD, BOLD, DIM, GOOD, ODD};

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Bad => BAD,
        Tone::Live | Tone::Asking => ODD,
        Tone::Quiet => DIM,
    }
}

pub fn write_trial(out: &mut impl Write, id: ExchangeId, summary: &ExchangeSummary, trial: &Trial) -> io::Result<()> {
    let status = outcome_status(trial);
    let mark = match status.tone {
        Tone::Good => '✓',
        Tone::Bad => '✗',
        _ => '–',
    };
    let (style, source, time) = (style(status.tone), printable(&summary.source), duration(summary.micros));
    writeln!(
        out,
        "{style}{mark}{style:#} {source}  {style}{}{style:#}  {DIM}{time} · recording {id}{DIM:#}",
        status.text
    )
}

pub fn write_cards(out: &mut impl Write, cards: &[VariantCard]) -> io::Result<()> {
    for card in cards {
        writeln!(out, "\n{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}", printable(&card.label), printable(&card.about))?;
        if let Some(likely) = &card.likely {
            let cost = card.spending.as_ref().and_then(|spending| spending.cost.as_ref());
            let facts: Vec<_> = [Some(likely), card.time.as_ref(), cost].into_iter().flatten().cloned().collect();
            let style = if card.broken > 0 { BAD } else { GOOD };
            writeln!(out, "  {style}{} of {} broken{style:#}  {}", card.broken, card.replies, facts.join(" · "))?;
        }
        if let Some(comparison) = &card.comparison {
            let style = style(comparison.tone);
            writeln!(out, "  {style}{}{style:#}", comparison.text)?;
        }
        for group in &card.findings {
            let style = style(group.tone);
            writeln!(out, "  {style}{}× {}{style:#}  {}", group.count, group.name, printable(&group.message))?;
        }
        card.notes.iter().try_for_each(|note| writeln!(out, "  {DIM}{note}{DIM:#}"))?;
    }
    writeln!(out)
}
