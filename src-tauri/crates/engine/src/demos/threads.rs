//! The threads of a capture that a demo can be made of. Side requests belong to none.

use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::link::Link;
use blockstop_recording::thread::tree::{AsideKind, RunTree};
use blockstop_wire::words::{count, quote};
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::saved::capture::{Captured, RecordingSet};
use crate::store::Store;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct DemoThread {
    /// What kind it is, and its first prompt.
    pub title: String,
    /// How long it is.
    pub detail: String,
    /// It is the longest that is no subagent or branch.
    pub is_main: bool,
    #[serde(skip)]
    #[ts(skip)]
    pub ids: Vec<ExchangeId>,
}

/// The agent's own come first, and then subagents and branches. There is none if no request goes on from another.
pub fn threads(store: &Store, of: RecordingSet) -> Result<Vec<DemoThread>> {
    let RecordingSet::Capture(capture) = of else { return Ok(Vec::new()) };
    let mut rows = store.captures.changed_since(capture, -1)?;
    rows.sort_unstable_by_key(|row| row.id);
    let RunTree { nodes, threads: own, .. } = RunTree::of(&rows.iter().map(Captured::entry).collect::<Vec<_>>());
    if nodes.iter().all(|node| node.link.earlier().is_none()) {
        return Ok(Vec::new());
    }
    let chain = |first: usize| std::iter::successors(Some(first), |at| nodes[*at].next);
    let own: Vec<_> = own.into_iter().filter(|at| nodes[*at].link != Link::Unknown).collect();
    let main = own.iter().copied().rev().max_by_key(|first| chain(*first).count());
    let mut firsts: Vec<_> = own.iter().map(|first| ("Agent", *first)).collect();
    for (kind, first) in nodes.iter().flat_map(|node| &node.asides) {
        match kind {
            AsideKind::Subagent => firsts.push(("Subagent", *first)),
            AsideKind::Branch => firsts.push(("Branch", *first)),
            _ => {}
        }
    }
    let thread = |(kind, first): (&str, usize)| {
        let ids: Vec<_> = chain(first).map(|at| rows[at].id).collect();
        let prompt = store.captures.added_by(rows[first].id)?.prompts.pop();
        Ok(DemoThread {
            title: prompt.map_or(kind.into(), |prompt| format!("{kind}: {}", quote(&prompt, 60))),
            detail: count(ids.len(), "request"),
            is_main: Some(first) == main,
            ids,
        })
    };
    firsts.into_iter().map(thread).collect()
}
