//! The rows of a run, in the order in which it is read. It needs only summaries, so it is made anew for each page.

use blockstop_recording::id::ExchangeId;
use blockstop_recording::thread::link::Link;
use blockstop_recording::thread::tree::{AsideKind, Extent, RunEntry, RunTree};

#[derive(Clone, Debug)]
pub struct OutlineRow {
    /// How many asides it lies in.
    pub depth: usize,
    /// The position of its exchange, or of the first that it stands for.
    pub at: usize,
    pub kind: RowKind,
}

#[derive(Clone, Copy, Debug)]
pub enum RowKind {
    Thread {
        number: usize,
        extent: Extent,
    },
    Aside {
        kind: AsideKind,
        extent: Extent,
        is_open: bool,
    },
    /// `answered_by` is the exchange whose request has the results of its calls.
    Exchange {
        part: ExchangePart,
        answered_by: Option<usize>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExchangePart {
    Whole,
    /// A prompt stays in its thread when the requests that failed to answer it are set apart.
    Prompt,
    Reply,
}

/// Takes an aside's kind and its key.
type IsOpen<'a> = &'a dyn Fn(AsideKind, &str) -> bool;

enum Pending {
    Row(OutlineRow),
    /// The thread from this exchange on.
    Thread {
        at: usize,
        depth: usize,
    },
}

pub struct RunOutline<'a> {
    entries: &'a [RunEntry<'a>],
    tree: RunTree,
}

impl OutlineRow {
    /// It stays the same as the capture grows.
    pub fn key(&self, entries: &[RunEntry]) -> String {
        let id = entries[self.at].id;
        match self.kind {
            RowKind::Thread { .. } => format!("thread {id}"),
            RowKind::Aside { kind, .. } => aside_key(kind, id),
            RowKind::Exchange { part: ExchangePart::Prompt, .. } => format!("prompt {id}"),
            RowKind::Exchange { .. } => format!("request {id}"),
        }
    }

    fn is_reply_of(&self, at: usize) -> bool {
        self.at == at && matches!(self.kind, RowKind::Exchange { part, .. } if part != ExchangePart::Prompt)
    }
}

fn aside_key(kind: AsideKind, first: ExchangeId) -> String {
    format!("{kind:?} {first}")
}

impl<'a> RunOutline<'a> {
    /// `entries` are in the order of their ids.
    pub fn of(entries: &'a [RunEntry<'a>]) -> Self {
        Self { entries, tree: RunTree::of(entries) }
    }

    /// Whether any exchange goes on from another.
    pub fn has_threads(&self) -> bool {
        self.tree.nodes.iter().any(|node| node.link.earlier().is_some())
    }

    pub fn rows(&self, is_open: IsOpen) -> Vec<OutlineRow> {
        let is_known = |at: &&usize| self.tree.nodes[**at].link != Link::Unknown;
        let has_headings = self.tree.threads.len() > 1;
        let (mut all, mut number) = (Vec::new(), 0);
        for at in &self.tree.threads {
            if has_headings && is_known(&at) {
                number += 1;
                let kind = RowKind::Thread { number, extent: self.tree.nodes[*at].extent };
                all.push(Pending::Row(OutlineRow { depth: 0, at: *at, kind }));
            }
            all.push(Pending::Thread { at: *at, depth: 0 });
        }
        self.add_threads_apart(AsideKind::NonModel, &self.tree.non_model, 0, is_open, &mut all);

        // A stack, since subagents may nest as deeply as a file likes.
        let (mut rows, mut stack) = (Vec::new(), Vec::from_iter(all.into_iter().rev()));
        while let Some(pending) = stack.pop() {
            match pending {
                Pending::Row(row) => rows.push(row),
                Pending::Thread { at, depth } => stack.extend(self.step(at, depth, is_open).into_iter().rev()),
            }
        }
        rows
    }

    /// The keys of the asides that an exchange lies in.
    pub fn asides_around(&self, at: usize) -> Vec<String> {
        let rows = self.rows(&|_, _| true);
        let Some(found) = Self::position(&rows, at) else { return Vec::new() };
        let (mut depth, mut keys) = (rows[found].depth, Vec::new());
        for row in rows[..found].iter().rev() {
            if row.depth < depth && matches!(row.kind, RowKind::Aside { .. }) {
                depth = row.depth;
                keys.push(row.key(self.entries));
            }
        }
        keys
    }

    /// The exchange that the agent or one of its subagents is at.
    pub fn latest(&self) -> Option<usize> {
        let rows = self.rows(&|kind, _| matches!(kind, AsideKind::Subagent | AsideKind::Branch));
        rows.iter().filter(|row| row.is_reply_of(row.at)).map(|row| row.at).max()
    }

    /// The row with an exchange's reply.
    pub fn position(rows: &[OutlineRow], at: usize) -> Option<usize> {
        rows.iter().position(|row| row.is_reply_of(at))
    }

    /// The rows of one exchange, or of several that failed in a row, and what follows them.
    fn step(&self, at: usize, depth: usize, is_open: IsOpen) -> Vec<Pending> {
        let nodes = &self.tree.nodes;
        let next_link = |at: usize| nodes[at].next.map(|next| nodes[next].link);
        let exchange = |at: usize, depth, part| {
            let answered_by = nodes[at].next.filter(|next| matches!(nodes[*next].link, Link::Continues(_)));
            Pending::Row(OutlineRow { depth, at, kind: RowKind::Exchange { part, answered_by } })
        };
        let is_retried = |at: &usize| matches!(next_link(*at), Some(Link::Retries(_)));
        let failed: Vec<_> = std::iter::successors(Some(at), |at| nodes[*at].next).take_while(is_retried).collect();
        let mut steps = Vec::new();
        let (members, apart) = match next_link(at) {
            Some(Link::Retries(_)) => {
                steps.push(exchange(at, depth, ExchangePart::Prompt));
                (failed, Some((AsideKind::Retried, ExchangePart::Reply)))
            }
            Some(Link::Compacted(_)) => (vec![at], Some((AsideKind::Compaction, ExchangePart::Whole))),
            _ => (vec![at], None),
        };
        match apart {
            Some((kind, part)) => {
                let extents = members.iter().map(|at| Extent::of(self.entries[*at].summary));
                if self.add_aside(kind, at, extents, depth, is_open, &mut steps) {
                    steps.extend(members.iter().map(|at| exchange(*at, depth + 1, part)));
                }
            }
            None => steps.push(exchange(at, depth, ExchangePart::Whole)),
        }
        let asides: Vec<_> = members.iter().flat_map(|at| &nodes[*at].asides).collect();
        for group in asides.chunk_by(|(one, _), (next, _)| *one == AsideKind::Side && one == next) {
            let firsts: Vec<_> = group.iter().map(|(_, first)| *first).collect();
            self.add_threads_apart(group[0].0, &firsts, depth, is_open, &mut steps);
        }
        steps.extend(members.last().and_then(|last| nodes[*last].next).map(|at| Pending::Thread { at, depth }));
        steps
    }

    fn add_threads_apart(
        &self,
        kind: AsideKind,
        firsts: &[usize],
        depth: usize,
        is_open: IsOpen,
        steps: &mut Vec<Pending>,
    ) {
        let extents = firsts.iter().map(|at| self.tree.nodes[*at].extent);
        if firsts.first().is_some_and(|at| self.add_aside(kind, *at, extents, depth, is_open, steps)) {
            steps.extend(firsts.iter().map(|at| Pending::Thread { at: *at, depth: depth + 1 }));
        }
    }

    /// Returns whether it is open.
    fn add_aside(
        &self,
        kind: AsideKind,
        at: usize,
        extents: impl Iterator<Item = Extent>,
        depth: usize,
        is_open: IsOpen,
        steps: &mut Vec<Pending>,
    ) -> bool {
        let (extent, is_open) =
            (extents.fold(Extent::default(), Extent::plus), is_open(kind, &aside_key(kind, self.entries[at].id)));
        steps.push(Pending::Row(OutlineRow { depth, at, kind: RowKind::Aside { kind, extent, is_open } }));
        is_open
    }
}
