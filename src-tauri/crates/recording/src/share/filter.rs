//! Rewords findings for a stranger. They are written for the user, and quote the request, the server and its address.

use std::sync::LazyLock;

use blockstop_wire::finding::{Code, Finding, MissCause};
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::Block;
use regex::{Captures, Regex};
use url::Url;

use super::setup::{SetupChoice, WithheldPhrases};
use crate::demo_model::DEMO_MODEL;
use crate::exchange::Exchange;
use crate::schema;

/// An organisation, project or account, as the errors of OpenAI, Anthropic, AWS and Google name it.
static ACCOUNT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"\b(org-|proj_)[A-Za-z0-9]{12,}",
        r"(organi[sz]ation\W{1,3}|workspace\W{1,3})[0-9a-f]{8}-[0-9a-f-]{27}",
        r#"(arn:aws[a-z-]*:(?:iam|sts)::)[^\s"']+"#,
        r"(arn:aws[a-z-]*:[a-z0-9-]+:[a-z0-9-]*:)\d{12}",
        r"\b(projects/|project_number:)[a-z0-9-]+",
    ];
    Regex::new(&forms.join("|")).ok()
});

pub fn without_accounts(text: &str) -> String {
    ACCOUNT.as_ref().map_or(text.into(), |account| account.replace_all(text, "$1$2$3$4$5***")).into_owned()
}

static ADDRESS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:http|ws)s?://[^\s"'”<>]*[^\s"'”<>.,:;)]"#).ok());

/// An error may name the hosts behind a gateway, besides the `server` that was asked.
pub fn without_addresses(text: &str, server: Option<&str>) -> String {
    let hidden = |found: &Captures| if Some(&found[0]) == server { "The server" } else { "[address]" };
    ADDRESS.as_ref().map_or(text.into(), |address| address.replace_all(text, hidden)).into_owned()
}

pub struct FindingFilter {
    pub choice: SetupChoice,
    pub withheld: WithheldPhrases,
}

impl FindingFilter {
    /// What one of this exchange's findings may say.
    pub fn message(&self, exchange: &Exchange, finding: &Finding) -> String {
        let remarks = &exchange.recording.remarks;
        let miss = remarks.iter().find(|remark| remark.code == finding.code).and_then(|remark| remark.miss);
        let is_scripted =
            exchange.recording.sent.url.is_empty() && exchange.reply().model.as_deref() == Some(DEMO_MODEL);
        let message = match (finding.code, miss) {
            // A script's system prompt was written to be shown.
            (Code::CacheMissed, _) if is_scripted => finding.message.clone(),
            (Code::SchemaMismatch, _) if !self.choice.tools => {
                broken_rules(exchange, finding).unwrap_or_else(|| "The input does not fit its tool's schema.".into())
            }
            (Code::CacheMissed, Some(MissCause::Tools)) if !self.choice.tools => {
                "The tool definitions changed since the request before, so the cache was missed.".into()
            }
            (Code::CacheMissed, Some(MissCause::Unproven)) => {
                "The start of the request changed, which would miss a cache. There may be none.".into()
            }
            // These quote a line of the system prompt or a result, cut at either end and with any reminder in it.
            (Code::CacheMissed | Code::ToolFailed, _) => without_quotes(&finding.message),
            _ => finding.message.clone(),
        };
        if self.withheld.are_in(&message) {
            return "Its wording is left out, because it quotes a prompt or a tool definition.".into();
        }
        let server = Url::parse(&exchange.recording.sent.url).ok().map(|url| url.origin().ascii_serialization());
        without_accounts(&without_addresses(&message, server.as_deref()))
    }
}

/// Where the input breaks its schema, without what the schema says there.
fn broken_rules(exchange: &Exchange, finding: &Finding) -> Option<String> {
    let call = exchange.reply().blocks.get(finding.block?).and_then(Block::call)?;
    let tool = exchange.request.as_ref()?.tools.as_ref()?.iter().find(|tool| tool.name == call.name)?;
    let rules = schema::broken_rules(tool.schema.as_ref()?, call.verdict.as_ref().and_then(Verdict::input)?)?;
    Some(format!("The input of {} does not fit its schema: {rules}.", call.label()))
}

/// A quote may hold quotation marks of its own, so all goes from the first to the last.
fn without_quotes(message: &str) -> String {
    match message.split_once('“').and_then(|(before, rest)| Some((before, rest.rsplit_once('”')?.1))) {
        Some((before, after)) => format!("{before}“…”{after}"),
        None => message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_is_masked_in_each_vendors_wording() {
        for (said, shown) in [
            ("in organization org-a1B2c3D4e5F6g7H8 on tokens", "in organization org-*** on tokens"),
            ("your organization (0a1b2c3d-0000-4000-8000-0123456789ab) of", "your organization (***) of"),
            ("User: arn:aws:sts::123456789012:assumed-role/dev/ann is", "User: arn:aws:sts::*** is"),
            ("arn:aws:bedrock:us-east-1:123456789012:profile/x", "arn:aws:bedrock:us-east-1:***:profile/x"),
            ("`projects/acme-7/locations/us` was not found", "`projects/***/locations/us` was not found"),
        ] {
            assert_eq!(without_accounts(said), shown);
        }
    }
}
