//! Everything about the open conversation except its messages.

use serde::Serialize;
use ts_rs::TS;

use super::Tone;
use crate::connection::Route;
use crate::conversation::{Conversation, Options};
use crate::notice::Kind;
use crate::store::StoredAttempt;
use crate::tools::{Builtin, Permission};
use crate::{AttemptId, ConversationId, Engine, Result, demo};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Head {
    pub id: ConversationId,
    pub title: String,
    pub options: Options,
    /// The connections to choose from. The conversation's own is among them.
    pub routes: Vec<RouteChoice>,
    pub tools: Vec<ToolChoiceRow>,
    pub can_force_tools: bool,
    /// Oldest first, from all branches.
    pub attempts: Vec<AttemptRow>,
    /// Tokens read and written by the latest attempt that succeeded.
    pub tokens: Option<(u64, u64)>,
    pub suggestions: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RouteChoice {
    pub route: Route,
    pub label: String,
    pub chosen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ToolChoiceRow {
    pub name: &'static str,
    pub summary: &'static str,
    /// What the model is told.
    pub description: &'static str,
    pub permission: Permission,
    pub lacks_folder: bool,
    pub offered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct AttemptRow {
    pub id: AttemptId,
    pub number: usize,
    pub tone: Tone,
    pub summary: String,
    pub has_calls: bool,
}

impl Engine {
    /// `called` says whether an attempt made a call.
    pub(super) fn head(
        &self,
        conversation: &Conversation,
        attempts: &[StoredAttempt],
        called: impl Fn(AttemptId) -> bool,
    ) -> Result<Head> {
        let options = &conversation.options;
        let connection = self.connection(&options.route)?;
        let mut routes = vec![(Route::Demo, demo::LABEL.to_owned())];
        routes.extend(self.connections()?.into_iter().map(|(id, saved)| (Route::Saved(id), saved.label())));
        routes.extend(matches!(options.route, Route::Named(_)).then(|| (options.route.clone(), connection.label())));
        let tool = |tool: Builtin| ToolChoiceRow {
            name: tool.name(),
            summary: tool.summary(),
            description: tool.description(),
            permission: options.permission(tool),
            lacks_folder: tool.needs_folder() && options.folder.is_none(),
            offered: options.offered().any(|offered| offered == tool),
        };
        let mut usages =
            attempts.iter().rev().filter(|attempt| attempt.notice.is_none()).filter_map(|attempt| attempt.usage);
        Ok(Head {
            id: conversation.id,
            title: conversation.title.clone(),
            options: options.clone(),
            routes: routes
                .into_iter()
                .map(|(route, label)| RouteChoice { chosen: route == options.route, route, label })
                .collect(),
            tools: Builtin::ALL.map(tool).into(),
            can_force_tools: (connection.dialect.api().can_force_tools)(&connection.model),
            attempts: attempts.iter().map(|attempt| row(attempt, called(attempt.id))).collect(),
            tokens: usages.find_map(|usage| Some((usage.total_input()?, usage.output?))),
            suggestions: if options.route == Route::Demo { demo::suggestions(options) } else { Vec::new() },
        })
    }
}

fn row(attempt: &StoredAttempt, has_calls: bool) -> AttemptRow {
    let (tone, summary) = match attempt.notice.as_ref().filter(|notice| notice.kind != Kind::Halted) {
        Some(notice) => (if notice.kind == Kind::Stopped { Tone::Quiet } else { Tone::Bad }, notice.title.clone()),
        None if attempt.usage.is_none() => (Tone::Live, format!("Attempt {} is streaming", attempt.number)),
        None => {
            (Tone::Good, format!("Attempt {} {}", attempt.number, if has_calls { "called tools" } else { "answered" }))
        }
    };
    AttemptRow { id: attempt.id, number: attempt.number, tone, summary, has_calls }
}
