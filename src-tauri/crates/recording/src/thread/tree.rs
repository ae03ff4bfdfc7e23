//! How a capture's exchanges hang together. Each has one that goes on from it, and any others branch off.
//!
//! Exchanges are named by their position, and a link always leads to an earlier one.

use super::link::Link;
use crate::id::ExchangeId;
use crate::summary::ExchangeSummary;

#[derive(Clone, Copy)]
pub struct RunEntry<'a> {
    pub id: ExchangeId,
    pub link: Link<ExchangeId>,
    pub summary: &'a ExchangeSummary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AsideKind {
    Subagent,
    /// Requests that nothing goes on from, such as one for a title.
    Side,
    Branch,
    /// Requests that failed and were sent again.
    Retried,
    Compaction,
    /// Requests that ask for no reply.
    NonModel,
}

/// Of an exchange and all that comes of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    pub requests: usize,
    pub calls: usize,
    pub broken: usize,
    pub odd: usize,
    pub streaming: usize,
}

#[derive(Clone, Default)]
pub struct RunNode {
    pub link: Link<usize>,
    pub next: Option<usize>,
    /// The threads that are set apart after it, by their first exchange.
    pub asides: Vec<(AsideKind, usize)>,
    pub extent: Extent,
    /// How many turns its thread has from here on. A retry is none.
    turns: usize,
}

pub struct RunTree {
    pub nodes: Vec<RunNode>,
    /// The first exchange of each thread that is not set apart.
    pub threads: Vec<usize>,
    pub non_model: Vec<usize>,
}

impl Extent {
    pub fn of(summary: &ExchangeSummary) -> Self {
        Self {
            requests: 1,
            calls: summary.calls.len(),
            broken: summary.broken.into(),
            odd: summary.odd.into(),
            streaming: summary.ending.is_none().into(),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            requests: self.requests + other.requests,
            calls: self.calls + other.calls,
            broken: self.broken + other.broken,
            odd: self.odd + other.odd,
            streaming: self.streaming + other.streaming,
        }
    }
}

impl RunTree {
    /// `entries` are in the order of their ids.
    pub fn of(entries: &[RunEntry]) -> Self {
        let node = |(at, entry): (usize, &RunEntry)| {
            let position = |id| entries[..at].binary_search_by_key(&id, |earlier| earlier.id).ok();
            let link = entry.link.renamed(|id| position(id).filter(|earlier| !entries[*earlier].summary.is_non_model));
            let link = if entry.summary.is_non_model { Link::Unknown } else { link };
            RunNode { link, extent: Extent::of(entry.summary), turns: 1, ..RunNode::default() }
        };
        let nodes = entries.iter().enumerate().map(node).collect();
        let mut tree = Self { nodes, threads: Vec::new(), non_model: Vec::new() };
        tree.choose_next();
        tree.set_apart(entries);
        tree
    }

    /// Of several that go on from one exchange, the longest is the thread's own, and then the latest.
    fn choose_next(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            let RunNode { link, extent, turns, .. } = self.nodes[at];
            let Some(earlier) = link.earlier() else { continue };
            let earlier = &mut self.nodes[earlier];
            earlier.extent = earlier.extent.plus(extent);
            let turns = turns + usize::from(!matches!(link, Link::Retries(_)));
            if !matches!(link, Link::Subagent(_)) && (earlier.next.is_none() || turns > earlier.turns) {
                (earlier.next, earlier.turns) = (Some(at), turns);
            }
        }
    }

    fn set_apart(&mut self, entries: &[RunEntry]) {
        let mut start = 0;
        for source in entries.chunk_by(|_, next| !matches!(next.link, Link::Starts { is_first: true, .. })) {
            let span = start..start + source.len();
            start = span.end;
            let has_tools = |at: &usize| matches!(self.nodes[*at].link, Link::Starts { has_tools: true, .. });
            // Side requests follow whatever came last, and those that came first follow the agent's first request.
            let mut latest = span.clone().find(has_tools);
            for at in span {
                let RunNode { link, turns, extent, .. } = self.nodes[at];
                let is_lone = turns == 1 && extent.calls == 0;
                let aside = match link {
                    _ if entries[at].summary.is_non_model => {
                        self.non_model.push(at);
                        continue;
                    }
                    Link::Starts { has_tools: false, .. } if turns == 1 => {
                        latest.map(|latest| (AsideKind::Side, latest))
                    }
                    Link::Unknown | Link::Starts { .. } => None,
                    Link::Subagent(earlier) => Some((AsideKind::Subagent, earlier)),
                    Link::Continues(earlier) | Link::Retries(earlier) | Link::Compacted(earlier) => {
                        let kind = if is_lone { AsideKind::Side } else { AsideKind::Branch };
                        (self.nodes[earlier].next != Some(at)).then_some((kind, earlier))
                    }
                };
                match aside {
                    Some((kind, earlier)) => self.nodes[earlier].asides.push((kind, at)),
                    None if link.earlier().is_none() => self.threads.push(at),
                    None => {}
                }
                if !matches!(aside, Some((AsideKind::Side, _))) && latest.is_some_and(|latest| latest < at) {
                    latest = Some(at);
                }
            }
        }
    }
}
