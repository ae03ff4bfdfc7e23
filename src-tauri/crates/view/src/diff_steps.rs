//! The steps from one list to another.
//!
//! `similar` compiles all of its algorithms for each type that it compares, at over 400 KB a type. So the items are
//! numbered, and only one algorithm is named.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Instant;

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Past `deadline` they are still right, but may not be the fewest.
pub fn diff_steps<T: Hash + Eq>(old: &[T], new: &[T], deadline: Instant) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let mut number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let [old, new] = [old, new].map(|items| items.iter().map(&mut number).collect::<Vec<usize>>());
    let mut steps = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) = myers::diff_deadline(&mut steps, &old, 0..old.len(), &new, 0..new.len(), Some(deadline));
    steps.into_inner().into_inner().into_ops()
}
