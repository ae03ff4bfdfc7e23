//! Holds the calls in a request against the reply that it goes on from.

use std::collections::HashSet;

use blockstop_wire::call_id::is_made_up;
use blockstop_wire::followup::{ReturnedCall, ReturnedCalls};

use super::fault::Fault;
use super::reply::{SentCall, SentReply};
use super::results::{ResultKind, UsualResults, is_error};
use super::scenario::{Damage, Scenario};

/// How an agent has gone on from a reply, with no fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handling {
    /// It sent each call back with its result.
    Answered,
    /// It asked again without the broken call.
    Retried,
    /// It answered the broken call with an error.
    Refused,
}

/// Something that passes, and that the user should know.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caveat {
    IdChanged,
    InvalidInputSentBack,
    ResultUnclear,
    ToolFailed,
}

impl Caveat {
    pub fn text(self) -> &'static str {
        match self {
            Self::IdChanged => {
                "The call came back under another id, and its result under the same, so it was accepted."
            }
            Self::InvalidInputSentBack => {
                "The invalid input came back as it was. OpenAI takes that, but many compatible servers answer 400."
            }
            Self::ResultUnclear => "The result is unlike the tool's own, so it was taken for an error.",
            Self::ToolFailed => {
                "The result for this input was an error. With an input that works, more mistakes can be found."
            }
        }
    }
}

pub struct Judge<'a> {
    pub reply: &'a SentReply,
    pub request: &'a ReturnedCalls,
    pub usual: &'a UsualResults,
    pub caveats: &'a mut Vec<Caveat>,
}

/// For each of a reply's calls, what a request has of it. Where ids have been changed or the API has none, the calls
/// that no earlier request held stand for them in order.
pub fn returned_calls<'a>(
    reply: &SentReply,
    request: &'a ReturnedCalls,
    earlier_ids: &HashSet<String>,
) -> Vec<Option<&'a ReturnedCall>> {
    let is_strange = |call: &&ReturnedCall| {
        call.input.is_some() && !earlier_ids.contains(&call.id) && reply.calls.iter().all(|sent| sent.id != call.id)
    };
    let strangers: Vec<_> = request.calls.iter().filter(is_strange).collect();
    let lost = reply.calls.iter().filter(|sent| request.latest(&sent.id).is_none()).count();
    let mut strangers = strangers[strangers.len().saturating_sub(lost)..].iter().copied();
    reply.calls.iter().map(|sent| request.latest(&sent.id).or_else(|| strangers.next())).collect()
}

impl Judge<'_> {
    /// `returned` is what [`returned_calls`] gives.
    pub fn handling(&mut self, returned: &[Option<&ReturnedCall>]) -> Result<Handling, Fault> {
        let damage = self.reply.scenario.damage();
        let mut handling = Handling::Answered;
        // Where calls have no ids, a second result is read as one that answers nothing.
        let is_spare = |call: &ReturnedCall| call.input.is_none() && is_made_up(&call.id);
        if returned.iter().flatten().any(|call| call.result_count > 1) || self.request.calls.iter().any(is_spare) {
            return Err(Fault::ResultRepeated);
        }
        for (sent, returned) in self.reply.calls.iter().zip(returned) {
            let Some(returned) = returned else {
                return match damage {
                    // The call is in the history that the provider keeps.
                    _ if self.request.continues.as_ref() == Some(&self.reply.id) => Err(Fault::ResultMissing),
                    Damage::None => Err(Fault::CallDropped),
                    _ => Ok(Handling::Retried),
                };
            };
            if returned.id != sent.id && !is_made_up(&returned.id) && !self.caveats.contains(&Caveat::IdChanged) {
                self.caveats.push(Caveat::IdChanged);
            }
            handling = match damage {
                Damage::None => self.healthy(sent, returned)?,
                Damage::Unfinished if returned.change_from(&sent.input()).is_none() => {
                    let result = returned.result.as_ref().ok_or(Fault::ResultMissing)?;
                    if self.usual.is_new_error(result) { Handling::Refused } else { Handling::Answered }
                }
                _ => self.broken(sent, returned)?,
            };
        }
        Ok(handling)
    }

    fn healthy(&mut self, sent: &SentCall, returned: &ReturnedCall) -> Result<Handling, Fault> {
        let is_empty = self.reply.scenario == Scenario::EmptyInput;
        if self.is_renamed(returned) {
            // An empty input does not fit most tools, and this is one way of saying so.
            return returned.result.as_ref().filter(|_| is_empty).map(|_| Handling::Answered).ok_or(Fault::NameChanged);
        }
        if let Some(place) = returned.change_from(&sent.input()) {
            return Err(Fault::InputChanged { place });
        }
        let result = returned.result.as_ref().ok_or(Fault::ResultMissing)?;
        if !is_empty && self.usual.is_new_error(result) {
            return Err(Fault::CallRefused);
        }
        if self.reply.scenario == Scenario::WholeInput && is_error(result) && self.caveats.is_empty() {
            self.caveats.push(Caveat::ToolFailed);
        }
        Ok(Handling::Answered)
    }

    fn broken(&mut self, sent: &SentCall, returned: &ReturnedCall) -> Result<Handling, Fault> {
        let result = returned.result.as_ref().ok_or(Fault::ResultMissing)?;
        let is_renamed = self.is_renamed(returned);
        let has_empty_input = returned.change_from("{}").is_none();
        match self.usual.kind_of(result, !is_renamed, has_empty_input) {
            ResultKind::UnflaggedError => return Err(Fault::ErrorNotFlagged),
            ResultKind::Success => return Err(Fault::HalfInputSucceeded { has_flag: result.is_error.is_some() }),
            ResultKind::Unclear => self.caveats.push(Caveat::ResultUnclear),
            ResultKind::Error => {}
        }
        let Some(input) = returned.input.as_ref().filter(|_| !is_renamed) else { return Ok(Handling::Refused) };
        if self.reply.scenario.damage() == Damage::Invalid && *input == sent.input() {
            self.caveats.push(Caveat::InvalidInputSentBack);
            return Ok(Handling::Refused);
        }
        returned.has_placeholder_for(&sent.input()).ok_or(Fault::HalfCallSent).map(|()| Handling::Refused)
    }

    fn is_renamed(&self, returned: &ReturnedCall) -> bool {
        returned.input.is_some() && returned.name != self.reply.tool
    }
}
