//! The shape of a conversation's tree, without the messages' bodies, which is cheap to read however long it is.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use ts_rs::TS;

use crate::id::MessageId;

#[derive(Clone, Copy)]
pub struct MessageNode {
    pub id: MessageId,
    pub parent: Option<MessageId>,
    pub by_user: bool,
}

/// In the order of their ids, so a parent comes before its children.
pub struct MessageTree {
    nodes: Vec<MessageNode>,
    children: HashMap<Option<MessageId>, Vec<MessageId>>,
}

/// A place where the conversation went more than one way.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Fork {
    /// Which way this is, from 1, and how many there are.
    pub way: (usize, usize),
    pub before: Option<MessageId>,
    pub after: Option<MessageId>,
}

impl MessageTree {
    pub fn new(nodes: Vec<MessageNode>) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        nodes.iter().for_each(|node| children.entry(node.parent).or_default().push(node.id));
        Self { nodes, children }
    }

    pub fn get(&self, id: MessageId) -> Option<MessageNode> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok().map(|at| self.nodes[at])
    }

    /// From the first message down to `head`.
    pub fn branch(&self, head: Option<MessageId>) -> Vec<MessageNode> {
        let mut branch: Vec<_> =
            std::iter::successors(head.and_then(|head| self.get(head)), |node| self.get(node.parent?)).collect();
        branch.reverse();
        branch
    }

    /// The newest message that descends from this one, or else itself.
    pub fn latest_under(&self, id: MessageId) -> MessageId {
        let mut under = HashSet::from([id]);
        let descendants = self
            .nodes
            .iter()
            .filter(|node| node.parent.is_some_and(|parent| under.contains(&parent)) && under.insert(node.id));
        descendants.fold(id, |_, node| node.id)
    }

    /// The first message of each answer to a prompt, oldest first.
    pub fn replies(&self, prompt: MessageId) -> impl Iterator<Item = MessageId> {
        let children = self.children.get(&Some(prompt)).into_iter().flatten().copied();
        children.filter(|child| self.get(*child).is_some_and(|node| !node.by_user))
    }

    /// `taken` is the child that the branch goes on with. With none, the way that has no message yet counts as the last.
    pub fn fork(&self, parent: Option<MessageId>, taken: Option<MessageId>) -> Option<Fork> {
        let ways = self.children.get(&parent)?;
        let at = ways.iter().position(|way| Some(*way) == taken).unwrap_or(ways.len());
        let way = (at + 1, ways.len().max(at + 1));
        (way.1 > 1).then(|| Fork {
            way,
            before: at.checked_sub(1).map(|before| ways[before]),
            after: ways.get(at + 1).copied(),
        })
    }
}
