//! Pairs the results in a request with their calls, for APIs in which ids are optional and name and order decide.
//! Every call gets an id, and every result the id of its call.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::call_id::made_up;
use crate::request::Role;

#[derive(Default)]
pub struct Pairing {
    /// How many ids have been made up.
    serial: usize,
    is_in_reply: bool,
    latest: ReplyCalls,
}

/// Calls are known by their position in `ids`.
#[derive(Default)]
struct ReplyCalls {
    ids: Vec<String>,
    answered: HashSet<usize>,
    by_id: HashMap<String, VecDeque<usize>>,
    by_name: HashMap<String, VecDeque<usize>>,
    in_order: VecDeque<usize>,
}

impl Pairing {
    pub fn begin_message(&mut self, role: Role) {
        let was_in_reply = std::mem::replace(&mut self.is_in_reply, role == Role::Assistant);
        if self.is_in_reply && !was_in_reply {
            self.latest = ReplyCalls::default();
        }
    }

    pub fn call(&mut self, id: Option<String>, name: &str) -> String {
        let id = self.or_made_up(id);
        let calls = &mut self.latest;
        calls.by_id.entry(id.clone()).or_default().push_back(calls.ids.len());
        calls.by_name.entry(name.to_owned()).or_default().push_back(calls.ids.len());
        calls.in_order.push_back(calls.ids.len());
        calls.ids.push(id.clone());
        id
    }

    pub fn has_call_to(&self, name: &str) -> bool {
        self.latest.by_name.contains_key(name)
    }

    /// A result that names no tool answers the first call that is still open.
    pub fn result(&mut self, id: Option<String>, name: Option<&str>) -> String {
        let ReplyCalls { ids, answered, by_id, by_name, in_order } = &mut self.latest;
        let candidates = match name {
            _ if let Some(same) = id.as_ref().and_then(|id| by_id.get_mut(id)) => Some(same),
            Some(name) => by_name.get_mut(name),
            None => Some(in_order),
        };
        let call =
            candidates.and_then(|queue| std::iter::from_fn(|| queue.pop_front()).find(|at| answered.insert(*at)));
        match call {
            Some(position) => ids[position].clone(),
            None => self.or_made_up(id),
        }
    }

    /// It differs from those that a decoder makes up, which count within one reply.
    fn or_made_up(&mut self, id: Option<String>) -> String {
        id.filter(|id| !id.is_empty()).unwrap_or_else(|| {
            self.serial += 1;
            made_up(format_args!("sent-{}", self.serial))
        })
    }
}
