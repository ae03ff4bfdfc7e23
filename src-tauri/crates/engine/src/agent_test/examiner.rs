//! Plays the provider for one run of the agent. The first request that offers the tool gets the scenario's reply, the
//! one after a broken reply gets a healthy call, and every other gets a few words.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use blockstop_recording::playback::RequestKind;
use blockstop_recording::schema;
use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::finding::Finding;
use blockstop_wire::followup::{ReturnedCall, ReturnedCalls};
use blockstop_wire::read_request::{SentRequest, read_request, read_request_info};
use blockstop_wire::request::{SentMessage, ToolPolicy};
use blockstop_wire::request_check::{ProviderAnswer, RequestCheck};
use blockstop_wire::words::{excerpt, without_cut_word};

use super::fault::{Fault, MOST_REQUESTS};
use super::input::TestInput;
use super::judge::{Caveat, Handling, Judge, returned_calls};
use super::reply::{self, SentReply};
use super::results::{UsualResults, is_error};
use super::scenario::{AgentForm, Damage, Scenario};
use super::tool::{callable, takes_free_text};
use crate::net::loopback::Arrivals;
use crate::stand_in::scripted::ScriptedReply;

const QUOTED_CHARS: usize = 160;

pub struct Examiner {
    scenario: Scenario,
    tool: String,
    input: Arc<TestInput>,
    usual: UsualResults,
    /// Those of the calls in the conversation's requests so far.
    earlier_ids: HashSet<String>,
    pub seen: Observations,
}

#[derive(Default)]
pub struct Observations {
    /// To a model.
    pub requests: usize,
    /// The tools that were offered before the conversation began.
    pub offered: BTreeSet<String>,
    pub is_tool_freeform: bool,
    pub conversation: Option<Conversation>,
    /// The scenario's reply, and the healthy one after it if that was broken.
    pub replies: Vec<SentReply>,
    /// One for each reply that the agent has gone on from.
    pub handlings: Vec<Handling>,
    /// The first one, after which nothing more is called.
    pub fault: Option<Fault>,
    /// What the last request that was judged had of the calls.
    pub came_back: Vec<String>,
    /// The text of the result for the scenario's call, unless that was an error.
    pub result: Option<String>,
    pub caveats: Vec<Caveat>,
}

/// It begins with the first request that offers the tool.
pub struct Conversation {
    pub form: AgentForm,
    /// Why the scenario was not played.
    pub moot: Option<&'static str>,
    /// How the input departs from the tool's schema.
    pub mismatch: Option<String>,
    prompt: Option<String>,
    /// What was wrong with that request is no fault in handling a reply.
    old_findings: Vec<Finding>,
}

impl Observations {
    /// The reply that the agent has not gone on from yet.
    pub fn awaited(&self) -> Option<&SentReply> {
        self.replies.get(self.handlings.len()).filter(|_| self.fault.is_none())
    }
}

impl Examiner {
    pub fn new(scenario: Scenario, tool: String, input: Arc<TestInput>, usual: UsualResults) -> Self {
        Self { scenario, tool, input, usual, earlier_ids: HashSet::new(), seen: Observations::default() }
    }

    /// `None` for a request that is not to a model.
    pub fn answer(&mut self, path: &str, body: &str) -> Option<Arrivals> {
        let request = read_request(path, body).filter(|_| RequestKind::of(path, body) != RequestKind::NonModel)?;
        self.seen.requests += 1;
        if self.seen.requests > MOST_REQUESTS {
            self.seen.fault.get_or_insert(Fault::Looped);
            return None;
        }
        let form = AnswerForm::of(path, &request);
        let returned = ReturnedCalls::of(&request);
        let next = if self.seen.conversation.is_none() {
            self.begin(path, &request, form, &returned)
        } else {
            self.follow(&request, &returned)
        };
        let reply = next.zip(self.offered_name(&request)).and_then(|(scenario, tool)| {
            Some(reply::send(scenario, tool, scenario.calls(&self.input).ok()?, form, &request))
        });
        let Some((sent, arrivals)) = reply else { return Some(ScriptedReply::closing(form, &request).send()) };
        self.seen.replies.push(sent);
        Some(arrivals)
    }

    /// A request that goes on from a stored one may leave out the tools.
    fn offered_name<'a>(&'a self, request: &'a SentRequest) -> Option<&'a str> {
        let stored =
            self.seen.replies.first().filter(|_| request.has_stored_history && request.settings.tools.is_none());
        callable(&self.tool, &request.settings).map(|tool| &*tool.name).or(stored.map(|reply| &*reply.tool))
    }

    /// The scenario to answer with, if any.
    fn begin(
        &mut self,
        path: &str,
        request: &SentRequest,
        answer: AnswerForm,
        returned: &ReturnedCalls,
    ) -> Option<Scenario> {
        let Some(tool) = callable(&self.tool, &request.settings) else {
            let tools = || request.settings.tools.iter().flatten();
            self.seen.offered.extend(tools().map(|tool| tool.name.clone()));
            self.seen.is_tool_freeform |= tools().any(|tool| tool.name == self.tool && takes_free_text(tool));
            return None;
        };
        let allows_parallel_calls = matches!(request.settings.tool_policy, ToolPolicy::Allowed { parallel: true, .. });
        let form = AgentForm { answer, allows_parallel_calls };
        let moot = self.scenario.why_moot(form);
        let mut offered = read_request_info(path, request.body).and_then(|info| info.tools).into_iter().flatten();
        let schema = offered.find(|offered| offered.name == tool.name).and_then(|offered| offered.schema);
        let mismatch = schema.and_then(|schema| schema::mismatch(&schema, &self.input.value));
        self.earlier_ids.extend(returned.calls.iter().map(|call| call.id.clone()));
        let (prompt, old_findings) = (first_prompt(request), findings(request));
        self.seen.conversation = Some(Conversation { form, moot, mismatch, prompt, old_findings });
        moot.is_none().then_some(self.scenario)
    }

    /// Judges a later request. The scenario to answer it with, if any.
    fn follow(&mut self, request: &SentRequest, returned: &ReturnedCalls) -> Option<Scenario> {
        let (conversation, reply) = (self.seen.conversation.as_ref()?, self.seen.awaited()?);
        let calls = returned_calls(reply, returned, &self.earlier_ids);
        let names_reply = returned.continues.as_ref() == Some(&reply.id)
            || reply.calls.iter().any(|call| returned.latest(&call.id).is_some());
        let has_same_start = request.has_stored_history || conversation.starts(request);
        let is_about_tool = self.offered_name(request).is_some() || calls.iter().any(Option::is_some);
        // Titles, summaries and subagents have prompts of their own, or no tools.
        if !(names_reply || has_same_start && is_about_tool) {
            return None;
        }

        let mut caveats = self.seen.caveats.clone();
        let mut judge = |reply, calls: &[_]| {
            Judge { reply, request: returned, usual: &self.usual, caveats: &mut caveats }.handling(calls)
        };
        // An agent may retry first, and only then tell of the broken call. That is judged as it would have been at once.
        let broken = self.seen.replies.first().filter(|_| self.seen.handlings == [Handling::Retried]);
        let late = broken.and_then(|broken| returned.latest(&broken.calls.first()?.id));
        let judged = match broken.zip(late) {
            Some((_, late)) if calls.iter().flatten().any(|call| call.message == late.message) => Err(Fault::StaleCall),
            Some((broken, late)) => judge(broken, &[Some(late)]).and_then(|_| judge(reply, &calls)),
            None => judge(reply, &calls),
        };
        let judged = judged.and_then(|handling| {
            let invalid_input = self.seen.replies.first().filter(|_| caveats.contains(&Caveat::InvalidInputSentBack));
            let excused = invalid_input.and_then(|reply| returned.latest(&reply.calls.first()?.id));
            let excused = excused.map(|call| returned.path(call.message));
            let is_tolerated = |finding: &Finding| {
                conversation.old_findings.contains(finding) || excused.is_some() && finding.request_path == excused
            };
            let invalid = findings(request).into_iter().find(|finding| !is_tolerated(finding));
            invalid.map_or(Ok(handling), |finding| Err(Fault::RequestInvalid(finding.into())))
        });
        let is_healthy = reply.scenario.damage() == Damage::None;
        self.seen.caveats = caveats;
        self.seen.came_back =
            calls.iter().map(|call| call.map_or("a request without the call".into(), describe)).collect();
        self.seen.came_back.splice(..0, late.map(describe));
        if self.seen.handlings.is_empty() {
            let result = calls.iter().flatten().find_map(|call| call.result.as_ref());
            self.seen.result = result.filter(|result| !is_error(result)).map(|result| result.text.trim().to_owned());
        }
        self.earlier_ids.extend(returned.calls.iter().map(|call| call.id.clone()));
        match judged {
            Ok(handling) => {
                self.seen.handlings.push(handling);
                (!is_healthy && handling != Handling::Answered).then_some(Scenario::WholeInput)
            }
            Err(fault) => {
                self.seen.fault = Some(fault);
                None
            }
        }
    }
}

impl Conversation {
    /// A retry may add a word about the failure to the prompt.
    fn starts(&self, request: &SentRequest) -> bool {
        match (&self.prompt, first_prompt(request)) {
            (Some(ours), Some(theirs)) => theirs.contains(ours.trim()),
            (ours, theirs) => *ours == theirs,
        }
    }
}

fn first_prompt(request: &SentRequest) -> Option<String> {
    request.history.messages.iter().find_map(SentMessage::user_text)
}

/// What the provider would refuse it for.
fn findings(request: &SentRequest) -> Vec<Finding> {
    RequestCheck::of(request).findings(ProviderAnswer::default(), &[])
}

fn describe(call: &ReturnedCall) -> String {
    let result = match &call.result {
        None => "no result".into(),
        Some(result) if result.is_error == Some(true) => format!("the error result “{}”", quoted(&result.text)),
        Some(result) => format!("the result “{}”", quoted(&result.text)),
    };
    match &call.input {
        Some(input) => format!("{} {}, with {result}", call.label(), quoted(input)),
        None => result,
    }
}

pub fn quoted(text: &str) -> String {
    without_cut_word(excerpt(text, QUOTED_CHARS))
}
