//! Holds the `output` of a response's last event against the items that streamed before it.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::call_kind::CallKind;
use crate::difference::first_difference;
use crate::event::InputForm;
use crate::json::{Fields, Json, member, without_nulls};
use crate::words::{count, excerpt};

const SDKS_RETURN_IT: &str = "OpenAI's SDKs return the last event's output as the final response";

/// As much of an item as a client would notice a change in.
#[derive(Default)]
pub struct ItemOutline {
    kind: String,
    id: Option<String>,
    call_id: Option<String>,
    name: Option<String>,
    /// A call's input or a message's text. `None` until the item is done.
    content: Option<String>,
    /// Its id at its end was not the one that it opened with.
    changed_id: bool,
}

impl ItemOutline {
    pub fn opening(item: &Fields) -> Self {
        let text = |key| member::<String>(item, key).filter(|text| !text.is_empty());
        Self { kind: text("type").unwrap_or_default(), id: text("id"), call_id: text("call_id"), ..Self::default() }
    }

    /// It keeps the item id that it opened with, which is the one that its deltas are filed under.
    pub fn close(&mut self, item: &Fields) {
        let last = Self::whole(item);
        let changed_id = self.id.is_some() && self.id != last.id;
        *self = Self { id: self.id.take().or(last.id), changed_id, ..last };
    }

    fn whole(item: &Fields) -> Self {
        let kind = CallKind::of(item);
        let content = match kind.map(|kind| (kind.form(), member::<Json>(item, kind.input_key()))) {
            Some((InputForm::Object, input)) => input.map(|input| without_nulls(input.text())),
            Some((_, input)) => input.map(|input| input.read().unwrap_or_else(|| input.text().to_owned())),
            None if member(item, "type") == Some("message") => {
                let parts = member::<Vec<Fields>>(item, "content").unwrap_or_default();
                Some(parts.iter().filter_map(|part| member::<String>(part, "text")).collect())
            }
            None => None,
        };
        Self { name: kind.and_then(|kind| kind.name_in(item)), content, ..Self::opening(item) }
    }

    fn is_call(&self) -> bool {
        CallKind::named(&self.kind).is_some()
    }

    fn is_empty_message(&self) -> bool {
        self.kind == "message" && self.content.as_ref().is_some_and(|text| text.trim().is_empty())
    }

    fn key(&self) -> Option<&str> {
        self.call_id.as_deref().filter(|_| self.is_call()).or(self.id.as_deref())
    }

    fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("the call to {}", excerpt(name, 80)),
            None => format!("the {} item", excerpt(&self.kind, 60)),
        }
    }

    /// What `last` has in its place, and what comes of that.
    fn change(&self, last: &Self) -> Option<String> {
        let changed = |what: &str, from: &Option<String>, to: &Option<String>| {
            let quoted = |text: &Option<String>| {
                text.as_ref().map_or("none".into(), |text| format!("\"{}\"", excerpt(text, 80)))
            };
            format!("gives {} the {what} {}, but it streamed with {}", self.label(), quoted(to), quoted(from))
        };
        let differs = self.content.as_ref().zip(last.content.as_ref()).is_some_and(|(streamed, last)| {
            let is_blank = |text: &str| matches!(text.trim_ascii(), "" | "{}");
            first_difference(streamed, last).is_some() && !(is_blank(streamed) && is_blank(last))
        });
        let change = if self.call_id.is_some() && self.call_id != last.call_id {
            changed("call_id", &self.call_id, &last.call_id)
        } else if self.name.is_some() && self.name != last.name {
            changed("name", &self.name, &last.name)
        } else if differs {
            changed(if self.is_call() { "input" } else { "text" }, &self.content, &last.content)
        } else if self.id.is_some() && self.id != last.id {
            let change = changed("id", &self.id, &last.id);
            if self.changed_id {
                return Some(format!(
                    "{change}. The stream helper of OpenAI's Python SDK raises RuntimeError at its end."
                ));
            } else if self.is_call() {
                return Some(format!("{change}. The stream helpers of OpenAI's SDKs raise an error at that."));
            }
            change
        } else {
            return None;
        };
        Some(format!("{change}. {SDKS_RETURN_IT}, so it disagrees with what a client built from the events."))
    }
}

/// The gravest difference, to follow the name of the last event.
pub fn difference(streamed: &[ItemOutline], output: &[Fields]) -> Option<String> {
    let output: Vec<_> = output.iter().map(ItemOutline::whole).collect();
    // A printer has left the items out, or the stream had only their deltas.
    if output.iter().chain(streamed).any(|item| item.kind.is_empty()) {
        return None;
    }
    let partners = partners(streamed, &output);
    let mut pairs: Vec<_> = streamed.iter().zip(&partners).filter(|(item, _)| !item.is_empty_message()).collect();
    pairs.sort_by_key(|(item, _)| (!item.is_call(), item.kind != "message"));
    if let Some((lacking, _)) = pairs.iter().find(|(_, partner)| partner.is_none()) {
        let held = if output.is_empty() { "is empty".into() } else { format!("has {}", count(output.len(), "item")) };
        return Some(format!(
            "lacks {}, which streamed before it: its output {held}. {SDKS_RETURN_IT}, so a client that reads that never sees it.",
            lacking.label()
        ));
    }
    let mut is_added = vec![true; output.len()];
    partners.iter().flatten().for_each(|partner| is_added[*partner] = false);
    let mut added = output.iter().zip(is_added).filter(|(_, is_added)| *is_added).map(|(item, _)| item);
    // Reasoning that only the last event has costs a client nothing.
    if let Some(added) = added.find(|item| item.kind != "reasoning" && !item.is_empty_message()) {
        return Some(format!(
            "has {}, which never streamed. {SDKS_RETURN_IT}, but a client that reads the events misses it.",
            added.label()
        ));
    }
    pairs.into_iter().find_map(|(item, partner)| item.change(&output[(*partner)?]))
}

/// For each streamed item, the position of the final one with its id or, failing that, the next of its type.
fn partners(streamed: &[ItemOutline], output: &[ItemOutline]) -> Vec<Option<usize>> {
    let mut by_key: HashMap<_, VecDeque<_>> = HashMap::default();
    for (position, item) in output.iter().enumerate() {
        by_key.entry((&item.kind, item.key())).or_default().push_back(position);
    }
    let mut partners: Vec<_> =
        streamed.iter().map(|item| by_key.get_mut(&(&item.kind, item.key()))?.pop_front()).collect();
    let mut left: Vec<_> = by_key.into_values().flatten().collect();
    left.sort_unstable();
    let mut by_kind: HashMap<_, VecDeque<_>> = HashMap::default();
    left.into_iter().for_each(|position| by_kind.entry(&output[position].kind).or_default().push_back(position));
    for (item, partner) in streamed.iter().zip(&mut partners) {
        if partner.is_none() && !item.is_empty_message() {
            *partner = by_kind.get_mut(&item.kind).and_then(VecDeque::pop_front);
        }
    }
    partners
}
