//! Lines up the parts of a request with those of an earlier one.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use similar::DiffTag;

use super::parts::Part;
use crate::diff_steps::diff_steps;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Same,
    Added,
    Changed,
    Moved,
    Removed,
}

pub struct Aligned<'a> {
    pub change: Change,
    pub part: &'a Part<'a>,
    /// What a changed part was.
    pub before: Option<&'a Part<'a>>,
}

impl<'a> Aligned<'a> {
    pub fn all(parts: &'a [Part], change: Change) -> Vec<Self> {
        parts.iter().map(|part| Self { change, part, before: None }).collect()
    }

    /// Two versions of one part. If they are the same, the change is `otherwise`.
    fn versions(before: &'a Part, part: &'a Part, otherwise: Change) -> Self {
        match before.digest == part.digest {
            true => Self { change: otherwise, part, before: None },
            false => Self { change: Change::Changed, part, before: Some(before) },
        }
    }
}

/// For messages and blocks, which are known by their content. Past `deadline` it is still right, but may mark more.
pub fn by_content<'a>(before: &'a [Part], after: &'a [Part], deadline: Instant) -> Vec<Aligned<'a>> {
    let [old, new] = [before, after].map(|parts| parts.iter().map(|part| part.digest).collect::<Vec<_>>());
    let mut aligned = Vec::new();
    for step in diff_steps(&old, &new, deadline) {
        let (old, new) = (&before[step.old_range()], &after[step.new_range()]);
        let paired = old.iter().zip(new).take_while(|(old, new)| old.label == new.label || old.digest == new.digest);
        let paired: Vec<_> = paired.map(|(old, new)| Aligned::versions(old, new, Change::Same)).collect();
        let (removed, added) = (&old[paired.len()..], &new[paired.len()..]);
        aligned.extend(
            [paired, Aligned::all(removed, Change::Removed), Aligned::all(added, Change::Added)].into_iter().flatten(),
        );
    }
    aligned
}

/// For tools and settings, which are known by their names. One that only stands elsewhere now is `moved`.
pub fn by_name<'a>(before: &'a [Part], after: &'a [Part], moved: Change, deadline: Instant) -> Vec<Aligned<'a>> {
    let [old, new] = [before, after].map(|parts| parts.iter().map(|part| &part.label).collect::<Vec<_>>());
    let known: HashMap<_, _> = before.iter().map(|part| (&part.label, part)).collect();
    let kept: HashSet<_> = new.iter().copied().collect();
    let mut aligned = Vec::new();
    for step in diff_steps(&old, &new, deadline) {
        let (old, new) = (&before[step.old_range()], &after[step.new_range()]);
        if step.tag() == DiffTag::Equal {
            aligned.extend(old.iter().zip(new).map(|(old, new)| Aligned::versions(old, new, Change::Same)));
            continue;
        }
        let removed = old.iter().filter(|part| !kept.contains(&part.label));
        aligned.extend(removed.map(|part| Aligned { change: Change::Removed, part, before: None }));
        aligned.extend(new.iter().map(|part| match known.get(&part.label) {
            Some(old) => Aligned::versions(old, part, moved),
            None => Aligned { change: Change::Added, part, before: None },
        }));
    }
    aligned
}

/// Runs of whole lines, each with what became of it.
pub fn lines(before: &str, after: &str, deadline: Instant) -> Vec<(Change, String)> {
    let [old, new] = [before, after].map(|text| text.split('\n').collect::<Vec<_>>());
    let mut runs = Vec::new();
    for step in diff_steps(&old, &new, deadline) {
        let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
        match step.tag() {
            DiffTag::Equal => runs.push((Change::Same, new.join("\n"))),
            DiffTag::Delete => runs.push((Change::Removed, old.join("\n"))),
            DiffTag::Insert => runs.push((Change::Added, new.join("\n"))),
            DiffTag::Replace => runs.extend([(Change::Removed, old.join("\n")), (Change::Added, new.join("\n"))]),
        }
    }
    runs
}
