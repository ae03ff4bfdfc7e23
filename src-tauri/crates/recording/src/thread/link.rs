//! Where an exchange stands among those before it. It is stored as it serialises.

use serde::{Deserialize, Serialize};

use super::added::AddedMessages;

/// `K` names an earlier exchange.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link<K> {
    /// Nothing is known of its request.
    #[default]
    Unknown,
    Starts {
        has_tools: bool,
        /// No earlier exchange of the capture came from the same tap or file.
        is_first: bool,
    },
    Continues(K),
    /// It repeats a request that had failed.
    Retries(K),
    /// It starts a thread on the task that a call of this exchange gave.
    Subagent(K),
    /// Its history has been replaced by the summary that this exchange wrote.
    Compacted(K),
}

impl<K: Copy> Link<K> {
    pub fn earlier(self) -> Option<K> {
        match self {
            Self::Unknown | Self::Starts { .. } => None,
            Self::Continues(key) | Self::Retries(key) | Self::Subagent(key) | Self::Compacted(key) => Some(key),
        }
    }

    /// A link to an exchange that `rename` does not know becomes the start of a thread.
    pub fn renamed<L>(self, rename: impl FnOnce(K) -> Option<L>) -> Link<L> {
        let link = match self {
            Self::Unknown => Some(Link::Unknown),
            Self::Starts { has_tools, is_first } => Some(Link::Starts { has_tools, is_first }),
            Self::Continues(key) => rename(key).map(Link::Continues),
            Self::Retries(key) => rename(key).map(Link::Retries),
            Self::Subagent(key) => rename(key).map(Link::Subagent),
            Self::Compacted(key) => rename(key).map(Link::Compacted),
        };
        link.unwrap_or(Link::Starts { has_tools: true, is_first: false })
    }
}

/// All that a request says of the exchanges before it.
#[derive(Clone, Debug)]
pub struct ThreadStep<K> {
    pub link: Link<K>,
    pub added: AddedMessages,
    /// The replies whose calls it sends back, each with whether it got one wrong.
    pub follows: Vec<(K, bool)>,
}

impl<K> Default for ThreadStep<K> {
    fn default() -> Self {
        Self { link: Link::Unknown, added: AddedMessages::default(), follows: Vec::new() }
    }
}

impl<K: Copy> ThreadStep<K> {
    pub fn renamed<L>(self, rename: impl Fn(K) -> Option<L>) -> ThreadStep<L> {
        let follows = self.follows.into_iter().filter_map(|(key, is_wrong)| Some((rename(key)?, is_wrong))).collect();
        ThreadStep { link: self.link.renamed(rename), added: self.added, follows }
    }
}
