//! The list of what is wrong with one request.

use std::collections::HashMap;

use crate::read_request::SentRequest;
use crate::request::Rule;
use crate::words::excerpt;

/// Of each rule. Past this they are only counted.
const KEPT: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct RequestFault {
    pub rule: Rule,
    /// What is at fault.
    pub path: String,
    /// The other messages that take part. A provider may name one of these instead.
    pub related: Vec<String>,
    /// The ids and names that take part.
    pub words: Vec<String>,
    /// A sentence.
    pub message: String,
}

pub(super) struct Faults {
    history_key: &'static str,
    pub kept: Vec<RequestFault>,
    pub counts: HashMap<Rule, usize>,
}

impl RequestFault {
    pub fn new(rule: Rule, path: String, message: String) -> Self {
        Self { rule, path, related: Vec::new(), words: Vec::new(), message }
    }

    pub fn naming(mut self, word: &str) -> Self {
        self.words.push(word.to_owned());
        self
    }

    pub fn beside(mut self, path: String) -> Self {
        self.related.push(path);
        self
    }

    /// Whether a path leads to, or into, something that takes part.
    pub fn covers(&self, path: &str) -> bool {
        let leads_to = |ours: &String| {
            path.strip_prefix(ours.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        leads_to(&self.path) || self.related.iter().any(leads_to)
    }
}

impl Faults {
    pub fn of(request: &SentRequest) -> Self {
        Self { history_key: request.dialect.history_key(), kept: Vec::new(), counts: HashMap::new() }
    }

    /// The path of the message at a position.
    pub fn path(&self, position: usize) -> String {
        format!("{}[{position}]", self.history_key)
    }

    /// `describe` is called only for a fault that is kept, so it may look through the request.
    pub fn add(&mut self, rule: Rule, describe: impl FnOnce(&Self) -> RequestFault) {
        let count = self.counts.entry(rule).or_default();
        *count += 1;
        if *count <= KEPT {
            let fault = describe(self);
            self.kept.push(fault);
        }
    }

    /// A fault of one message alone. `describe` is given its path.
    pub fn add_at(&mut self, rule: Rule, position: usize, word: &str, describe: impl FnOnce(&str) -> String) {
        self.add(rule, |faults| {
            let path = faults.path(position);
            let message = describe(&path);
            RequestFault::new(rule, path, message).naming(word)
        });
    }
}

/// An id or a name, for a sentence.
pub(super) fn shown(word: &str) -> String {
    if word.trim().is_empty() { "\"\"".into() } else { excerpt(word, 80) }
}
