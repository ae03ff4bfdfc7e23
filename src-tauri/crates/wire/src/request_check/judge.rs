//! Decides, from the provider's answer, which of a request's faults are worth a finding.
//!
//! A request that was accepted never gets an error, and a refusal is tied only to what its words name.

use std::collections::HashMap;

use super::faults::{Faults, RequestFault};
use super::outline::{NamedPlace, Outline};
use super::refusal::Refusal;
use super::rule_text::{advice, harms};
use super::turns::Turns;
use super::{content, pairing, thinking, tools};
use crate::dialect::{Dialect, is_overflow, is_throttle};
use crate::finding::{Code, ExchangeFinding, Finding, Place, Severity};
use crate::read_request::SentRequest;
use crate::request::{Rule, Scope};
use crate::words::{count, excerpt, sentence};

/// Of each rule.
const REPORTED: usize = 3;
/// A request that names one of these, and no model of its API's vendor, goes to a compatible server.
const MODEL_FAMILIES: [&str; 21] = [
    "/", ":", "claude", "gpt", "gemini", "gemma", "qwen", "llama", "stral", "mixtral", "deepseek", "kimi", "moonshot",
    "glm", "minimax", "grok", "command", "nova", "phi", "sonar", "mimo",
];

/// What is wrong with a request, before its answer is known.
pub struct RequestCheck {
    dialect: Dialect,
    model: String,
    faults: Faults,
    outline: Outline,
}

/// What became of a request.
#[derive(Clone, Copy, Default)]
pub struct ProviderAnswer<'a> {
    /// The scheme, host and port that it went to.
    pub host: Option<&'a str>,
    pub accepted: bool,
    /// The status and the words of an error that came in place of a reply.
    pub error: Option<(u16, &'a str)>,
}

impl RequestCheck {
    pub fn of(request: &SentRequest) -> Self {
        let checks = &request.dialect.api().checks;
        let turns = Turns::of(&request.history.messages, checks.results);
        let item_ids: Vec<_> = turns.messages.iter().map(checks.item_id).collect();
        let mut faults = Faults::of(request);
        pairing::check(request, &turns, &mut faults);
        content::check(request, &turns, &mut faults);
        thinking::check(request, &turns, &item_ids, &mut faults);
        tools::check(request, &turns, &mut faults);
        let model = request.settings.model.clone().unwrap_or_default();
        Self { dialect: request.dialect, model, faults, outline: Outline::of(request, item_ids) }
    }

    /// `remarks` are what comparing the request with earlier replies has shown.
    pub fn findings(mut self, answer: ProviderAnswer, remarks: &[ExchangeFinding]) -> Vec<Finding> {
        for remark in remarks.iter().filter(|remark| remark.code == Code::RequestInvalid) {
            let path = remark.request_path.clone().unwrap_or_default();
            // A signature that is gone is one way of changing a block.
            self.faults.kept.retain(|fault| fault.rule != Rule::ThinkingUnsigned || fault.path != path);
            let fault = RequestFault::new(Rule::ThinkingChanged, path, remark.message.clone());
            self.faults.add(Rule::ThinkingChanged, |_| fault);
        }
        let mut findings = Vec::new();
        let mut cited = None;
        if let Some((status, words)) = answer.error.filter(|(status, words)| may_be_about_request(*status, words)) {
            let refusal = Refusal::of(words);
            let place = self.place_named(&refusal);
            let quoted = format!("\"{}\"", excerpt(words, 240));
            cited = self.cited(&refusal, place.as_ref(), answer);
            if let Some(fault) = cited.map(|position| &self.faults.kept[position]) {
                let message = format!("{} The provider refused it for that: {quoted}", self.describe(fault, remarks));
                findings.push(finding(message, &fault.path).advised(advice(fault.rule)));
            } else if let Some(NamedPlace { path, what }) = place.filter(|_| status < 500) {
                let message = format!("The provider's refusal points at {path} ({what}): {quoted}");
                let advice = "Mend that place as the provider's words ask, since the same request fails every time.";
                findings.push(finding(message, &path).advised(advice));
            }
        }
        let mut reported: HashMap<Rule, usize> = HashMap::new();
        for (_, fault) in self.faults.kept.iter().enumerate().filter(|(position, _)| Some(*position) != cited) {
            let Some(consequence) = self.consequence(fault.rule, answer) else { continue };
            let nth = reported.entry(fault.rule).or_default();
            if *nth == REPORTED || answer.accepted && same_fault(fault, remarks).is_some() {
                continue;
            }
            *nth += 1;
            let mut message = format!("{} {consequence}", self.describe(fault, remarks));
            let is_cited = cited.is_some_and(|position| self.faults.kept[position].rule == fault.rule);
            let more = self.faults.counts[&fault.rule].saturating_sub(REPORTED + usize::from(is_cited));
            if *nth == REPORTED && more > 0 {
                message += &format!(" The same holds in {}.", count(more, "more place"));
            }
            let severity = if answer.accepted { Severity::Warning } else { Severity::Error };
            findings.push(Finding { severity, ..finding(message, &fault.path).advised(advice(fault.rule)) });
        }
        findings
    }

    /// Where a finding against the client has said what happened, this adds only the place.
    fn describe(&self, fault: &RequestFault, remarks: &[ExchangeFinding]) -> String {
        match same_fault(fault, remarks) {
            Some(Code::ResultMissing) if fault.rule == Rule::CallUnanswered => {
                format!("The missing result makes the request invalid at {}.", fault.path)
            }
            _ => sentence(&fault.message),
        }
    }

    /// What follows from breaking a rule here. `None` if nothing does that is worth saying.
    fn consequence(&self, rule: Rule, answer: ProviderAnswer) -> Option<String> {
        let (checks, vendor) = (&self.dialect.api().checks, self.dialect.vendor());
        let is_vendors_host = answer.host.is_some_and(vendor.owns);
        let is_vendors_model = (checks.is_vendors_model)(&self.model);
        let model = self.model.to_ascii_lowercase();
        let could_be_vendors = answer.host.is_none() && !MODEL_FAMILIES.iter().any(|family| model.contains(family));
        let who = match (checks.scope)(rule, &self.model) {
            Scope::WhenCited => return None,
            Scope::ManyServers if answer.accepted || is_vendors_host => return None,
            Scope::ManyServers => return Some("Many servers answer 400 to that.".into()),
            Scope::Vendor if !(is_vendors_host || is_vendors_model || could_be_vendors) => return None,
            Scope::Vendor => vendor.name,
            Scope::Api => "The API",
        };
        if !answer.accepted {
            return Some(format!("{who} answers 400 to that."));
        }
        // What a vendor lets through is no rule of that vendor's, and only its own models are ever sent to it.
        let would_be_refused = is_vendors_model && !is_vendors_host && rule != Rule::NoMessages;
        (harms(rule) || would_be_refused).then(|| "This server accepted it, but a strict one answers 400.".into())
    }

    fn place_named(&self, refusal: &Refusal) -> Option<NamedPlace> {
        // A gateway that turns the request into another API's passes on positions in its own version of it.
        let is_ours = self.dialect.api().checks.has_content_blocks || !refusal.speaks_of_blocks();
        let by_path = refusal.path().filter(|_| is_ours).and_then(|path| self.outline.at(&path));
        by_path.or_else(|| self.outline.with_id(|id| refusal.names(id)))
    }

    /// The position of the fault that a refusal is about.
    fn cited(&self, refusal: &Refusal, place: Option<&NamedPlace>, answer: ProviderAnswer) -> Option<usize> {
        let refused = ProviderAnswer { accepted: false, ..answer };
        let evidence = self.faults.kept.iter().enumerate().rev().filter_map(|(position, fault)| {
            let holds_here = self.consequence(fault.rule, refused).is_some();
            let is_named = fault.words.iter().any(|word| refusal.names(word));
            let is_at_place = place.is_some_and(|place| fault.covers(&place.path));
            let is_cited = if refusal.cites(fault.rule) {
                is_named || is_at_place || holds_here || place.is_none()
            } else {
                is_named && holds_here && harms(fault.rule) && !self.cites_any(refusal)
            };
            let is_last_resort = fault.rule == Rule::StoredCallUnanswered;
            is_cited
                .then_some(((is_named || is_at_place, holds_here, is_named, is_at_place, !is_last_resort), position))
        });
        evidence.max_by_key(|(evidence, _)| *evidence).map(|(_, position)| position)
    }

    fn cites_any(&self, refusal: &Refusal) -> bool {
        self.faults.counts.keys().any(|rule| refusal.cites(*rule))
    }
}

/// Servers that run a chat template answer 500 when the history does not fit it.
fn may_be_about_request(status: u16, words: &str) -> bool {
    matches!(status, 400 | 404 | 422 | 500) && !is_overflow(words) && !is_throttle(words)
}

/// The code of a finding against the client that is about this very fault.
fn same_fault(fault: &RequestFault, remarks: &[ExchangeFinding]) -> Option<Code> {
    let code = match fault.rule {
        Rule::CallUnanswered | Rule::IdsDiffer | Rule::CountsDiffer => Code::ResultMissing,
        Rule::BadInput | Rule::EmptyInput => Code::HalfCallReplayed,
        _ => return None,
    };
    let is_here = |remark: &ExchangeFinding| remark.request_path.as_ref().is_some_and(|path| fault.covers(path));
    remarks.iter().any(|remark| remark.code == code && is_here(remark)).then_some(code)
}

fn finding(message: String, path: &str) -> Finding {
    Finding {
        request_path: Some(path.to_owned()),
        ..Finding::new(Code::RequestInvalid, message, Place::default(), None)
    }
}
