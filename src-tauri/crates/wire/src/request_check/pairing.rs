//! Each call needs one result, in the right place, and each result one call.

use std::collections::{HashMap, HashSet, VecDeque};

use super::faults::{Faults, RequestFault, shown};
use super::turns::{PairHalf, Turns, has_results, is_result};
use crate::object::Object;
use crate::read_request::SentRequest;
use crate::request::{ResultPlace, Role, Rule, SentContent};
use crate::words::count;

pub(super) fn check(request: &SentRequest, turns: &Turns, faults: &mut Faults) {
    if request.dialect.api().checks.results == ResultPlace::Counted {
        by_count(request, turns, faults);
    } else {
        repeated_ids(turns, faults);
        by_id(request, turns, faults);
    }
    order_within_turns(turns, faults);
    if request.has_stored_history {
        let key = request.dialect.history_key();
        let message = format!("A call in the stored history that the request goes on from has no result in {key}.");
        faults.add(Rule::StoredCallUnanswered, |_| RequestFault::new(Rule::StoredCallUnanswered, key.into(), message));
    }
}

fn repeated_ids(turns: &Turns, faults: &mut Faults) {
    let mut latest: HashMap<&str, &PairHalf> = HashMap::new();
    for call in turns.calls.iter().filter(|call| !call.id.is_empty()) {
        let Some(earlier) = latest.insert(&call.id, call) else { continue };
        let rule = if turns.turn_of(earlier) == turns.turn_of(call) { Rule::IdRepeated } else { Rule::IdReused };
        faults.add(rule, |faults| {
            let (id, first, second) = (shown(&call.id), faults.path(earlier.message), faults.path(call.message));
            let message = if first == second {
                format!("Two calls in {second} have the id {id}.")
            } else {
                format!("A call in {second} has the id {id}, which a call in {first} has already.")
            };
            RequestFault::new(rule, second, message).beside(first).naming(&call.id)
        });
    }
}

fn by_id(request: &SentRequest, turns: &Turns, faults: &mut Faults) {
    let mut is_answered = vec![false; turns.calls.len()];
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut last_results: HashMap<&str, &PairHalf> = HashMap::new();
    let mut calls = turns.calls.iter().enumerate().peekable();
    let mut unmatched = Vec::new();
    // One message in the way parts all of a turn's calls from their results, and is one fault.
    let mut parted_turns = HashSet::new();
    for result in &turns.results {
        while let Some((position, call)) = calls.next_if(|(_, call)| call.message <= result.message) {
            open.entry(&call.id).or_default().push(position);
        }
        let Some(position) = open.get_mut(result.id.as_str()).and_then(Vec::pop) else {
            unmatched.push((result, last_results.get(result.id.as_str()).copied()));
            continue;
        };
        let call = &turns.calls[position];
        is_answered[position] = true;
        last_results.insert(&result.id, result);
        if turns.turn_of(result) > turns.turn_of(call) + 1 && parted_turns.insert(turns.turn_of(call)) {
            faults.add(Rule::MessageBetween, |faults| between(turns, call, result, faults));
        }
    }

    let mut waiting_by_id: HashMap<&str, VecDeque<usize>> = HashMap::new();
    let mut waiting_by_turn: HashMap<usize, VecDeque<usize>> = HashMap::new();
    for (position, call) in turns.calls.iter().enumerate().filter(|(position, _)| !is_answered[*position]) {
        waiting_by_id.entry(&call.id).or_default().push_back(position);
        waiting_by_turn.entry(turns.turn_of(call)).or_default().push_back(position);
    }
    let unread = UnreadItems::of(turns, !unmatched.is_empty() || !waiting_by_id.is_empty());
    for (result, earlier) in unmatched {
        let mut answer = |waiting: Option<&mut VecDeque<usize>>| {
            let waiting = waiting?;
            let position = std::iter::from_fn(|| waiting.pop_front()).find(|position| !is_answered[*position])?;
            is_answered[position] = true;
            Some(&turns.calls[position])
        };
        if let Some(earlier) = earlier {
            // A tool that runs in the background reports more than once.
            if !Object::of(earlier.block.raw).is("status", "running") {
                faults.add(Rule::ResultRepeated, |faults| repeated_result(earlier, result, faults));
            }
        } else if let Some(call) = answer(waiting_by_id.get_mut(result.id.as_str())) {
            faults.add(Rule::ResultBeforeCall, |faults| early_result(call, result, faults));
        } else if request.has_stored_history || unread.has_references || unread.ids.contains(&result.id) {
            continue;
        } else if let Some(call) = answer(waiting_by_turn.get_mut(&turns.turn_of(result).saturating_sub(1))) {
            faults.add(Rule::IdsDiffer, |faults| other_id(call, result, faults));
        } else {
            faults.add_at(Rule::ResultWithoutCall, result.message, &result.id, |path| match result.id.as_str() {
                "" => format!("The result in {path} names no call."),
                id => format!("The result in {path} answers {}, but no call before it has that id.", shown(id)),
            });
        }
    }

    let is_owed =
        |call: &PairHalf| !unread.ids.contains(&call.id) && Object::of(call.block.raw).read("async") != Some(true);
    let owed = turns.calls.iter().zip(is_answered).filter(|(call, is_answered)| !is_answered && is_owed(call));
    let owed: Vec<_> = owed.map(|(call, _)| call).collect();
    for calls in owed.chunk_by(|one, next| one.message == next.message) {
        faults.add(Rule::CallUnanswered, |faults| unanswered(calls, faults));
    }
}

/// What stands in a history without being read as a client's call or as a result, and may be the other half of one.
#[derive(Default)]
struct UnreadItems {
    ids: HashSet<String>,
    /// An item that the provider has stored, which could be any call.
    has_references: bool,
}

impl UnreadItems {
    fn of(turns: &Turns, is_needed: bool) -> Self {
        let mut unread = Self::default();
        for message in turns.messages.iter().filter(|_| is_needed) {
            unread.has_references |= message.role == Role::Unknown && Object::of(message.raw).has("id");
            for block in &message.blocks {
                match &block.content {
                    SentContent::Opaque { label, answers, .. } => {
                        let item = Object::of(block.raw);
                        unread.has_references |= label == "item_reference";
                        unread.ids.extend(answers.clone().or_else(|| item.string("call_id").or(item.string("id"))));
                    }
                    SentContent::Call { id, server: true, .. } => unread.ids.extend(id.clone()),
                    _ => {}
                }
            }
        }
        unread
    }
}

fn between(turns: &Turns, call: &PairHalf, result: &PairHalf, faults: &Faults) -> RequestFault {
    let is_in_the_way =
        |position: &usize| turns.numbers[*position] > turns.turn_of(call) && !has_results(&turns.messages[*position]);
    let stranger = faults.path((call.message..result.message).find(is_in_the_way).unwrap_or(call.message + 1));
    let (id, made, answered) = (shown(&call.id), faults.path(call.message), faults.path(result.message));
    let message = format!("{stranger} stands between the call {id} in {made} and its result in {answered}.");
    RequestFault::new(Rule::MessageBetween, stranger, message).beside(made).beside(answered).naming(&call.id)
}

fn repeated_result(earlier: &PairHalf, result: &PairHalf, faults: &Faults) -> RequestFault {
    let (id, first, second) = (shown(&result.id), faults.path(earlier.message), faults.path(result.message));
    let message = if first == second {
        format!("{second} holds two results for the call {id}.")
    } else {
        format!("{second} answers the call {id}, which {first} has answered already.")
    };
    RequestFault::new(Rule::ResultRepeated, second, message).beside(first).naming(&result.id)
}

fn early_result(call: &PairHalf, result: &PairHalf, faults: &Faults) -> RequestFault {
    let (made, answered) = (faults.path(call.message), faults.path(result.message));
    let message = format!("The result for {} in {answered} comes before its call in {made}.", shown(&call.id));
    RequestFault::new(Rule::ResultBeforeCall, answered, message).beside(made).naming(&call.id)
}

fn other_id(call: &PairHalf, result: &PairHalf, faults: &Faults) -> RequestFault {
    let (made, answered) = (faults.path(call.message), faults.path(result.message));
    let answers = match result.id.as_str() {
        "" => "names no call".into(),
        id => format!("answers {}, which is no call's id", shown(id)),
    };
    let message = format!("The result in {answered} {answers}, and the call {} in {made} has none.", shown(&call.id));
    RequestFault::new(Rule::IdsDiffer, answered, message).beside(made).naming(&call.id).naming(&result.id)
}

fn unanswered(calls: &[&PairHalf], faults: &Faults) -> RequestFault {
    let position = calls.first().map_or(0, |call| call.message);
    let path = faults.path(position);
    let ids = calls.iter().take(4).map(|call| shown(&call.id)).collect::<Vec<_>>().join(", ");
    let message = match calls.len() {
        1 => format!("The call {ids} in {path} has no result."),
        2..=4 => format!("The calls {ids} in {path} have no results."),
        all => format!("The calls {ids} and {} more in {path} have no results.", all - 4),
    };
    let fault = RequestFault::new(Rule::CallUnanswered, path, message).beside(faults.path(position + 1));
    calls.iter().fold(fault, |fault, call| fault.naming(&call.id))
}

fn by_count(request: &SentRequest, turns: &Turns, faults: &mut Faults) {
    let same_turn = |one: &PairHalf, next: &PairHalf| turns.turn_of(one) == turns.turn_of(next);
    let mut answers: HashMap<usize, &[PairHalf]> =
        turns.results.chunk_by(same_turn).map(|results| (turns.turn_of(&results[0]), results)).collect();
    let asking: HashSet<usize> = turns.calls.iter().map(|call| turns.turn_of(call)).collect();
    for calls in turns.calls.chunk_by(same_turn) {
        let (call, turn) = (&calls[0], turns.turn_of(&calls[0]));
        let results = answers.remove(&(turn + 1)).unwrap_or_default();
        let is_late = results.is_empty() && !asking.contains(&(turn + 2));
        if is_late && let Some(late) = answers.remove(&(turn + 3)) {
            let named = PairHalf { id: name_of(call).to_owned(), ..call.clone() };
            faults.add(Rule::MessageBetween, |faults| between(turns, &named, &late[0], faults));
        } else if results.len() != calls.len() {
            faults.add(Rule::CountsDiffer, |faults| counts_differ(calls, results, faults));
        }
    }
    for results in turns.results.chunk_by(same_turn) {
        let (result, turn) = (&results[0], turns.turn_of(&results[0]));
        if answers.contains_key(&turn) && !(turn == 1 && request.has_stored_history) {
            faults.add_at(Rule::ResultWithoutCall, result.message, &result.id, |path| {
                format!("{path} holds {}, but the turn before it makes no call.", count(results.len(), "result"))
            });
        }
    }
}

pub(super) fn name_of<'a>(call: &PairHalf<'a>) -> &'a str {
    match &call.block.content {
        SentContent::Call { name, .. } => name,
        _ => "",
    }
}

fn counts_differ(calls: &[PairHalf], results: &[PairHalf], faults: &Faults) -> RequestFault {
    let made = faults.path(calls[0].message);
    let names = calls.iter().take(4).map(|call| shown(name_of(call))).collect::<Vec<_>>().join(", ");
    let makes =
        format!("{made} makes {} ({names}{})", count(calls.len(), "call"), if calls.len() > 4 { ", …" } else { "" });
    let Some(result) = results.first() else {
        return RequestFault::new(Rule::CountsDiffer, made, format!("{makes}, but no result follows."));
    };
    let answered = faults.path(result.message);
    let message = format!("{makes}, but {answered} answers with {}.", count(results.len(), "result"));
    RequestFault::new(Rule::CountsDiffer, answered, message).beside(made)
}

/// A turn's results come first in it, and together.
fn order_within_turns(turns: &Turns, faults: &mut Faults) {
    let mut positions = 0..0;
    for turn in turns.numbers.chunk_by(|one, next| one == next) {
        positions = positions.end..positions.end + turn.len();
        let messages = positions.clone().map(|position| (position, &turns.messages[position]));
        let messages = messages.filter(|(_, message)| !matches!(message.role, Role::System | Role::Assistant));
        let mut carriers = messages.clone().filter(|(_, message)| has_results(message));
        if let (Some((first, _)), Some((second, _))) = (carriers.next(), carriers.next()) {
            faults.add(Rule::ResultsSplit, |faults| {
                let (first, second) = (faults.path(first), faults.path(second));
                let message = format!("The results of one turn's calls are split between {first} and {second}.");
                RequestFault::new(Rule::ResultsSplit, second, message).beside(first)
            });
        }
        let blocks = messages.flat_map(|(position, message)| message.blocks.iter().map(move |block| (position, block)));
        let mut after_results = blocks.skip_while(|(_, block)| is_result(block));
        if let Some((position, stranger)) = after_results.next()
            && let Some((late, result)) = after_results.find(|(_, block)| is_result(block))
            && let SentContent::Result { id, .. } = &result.content
        {
            faults.add(Rule::ContentBeforeResult, |faults| {
                let (path, answered) = (faults.path(position), faults.path(late));
                let what = if stranger.text().is_some() { "Text" } else { "Other content" };
                let result = id.as_ref().map_or("a result".into(), |id| format!("the result for {}", shown(id)));
                let message = if late == position {
                    format!("{what} comes before {result} in {path}.")
                } else {
                    format!("{what} in {path} comes before {result} in {answered}.")
                };
                RequestFault::new(Rule::ContentBeforeResult, path, message)
                    .beside(answered)
                    .beside(faults.path(positions.start.saturating_sub(1)))
                    .naming(id.as_deref().unwrap_or_default())
            });
        }
    }
}
