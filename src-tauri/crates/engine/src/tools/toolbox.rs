//! The tools of one turn: whether a call may run, and running it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use blockstop_wire::history::ToolResult;
use blockstop_wire::input::Input;
use blockstop_wire::request::ToolSpec;
use blockstop_wire::words::{count, excerpt};
use parking_lot::Mutex;

use super::folder::Folder;
use super::{Builtin, Kind, Permission, RESULT_BYTES, Refusal, Tool, knowledge, schema};
use crate::attempt::{Question, Wants};
use crate::conversation::Options;
use crate::{ConversationId, Engine, Error, Result};

/// The largest file that an approval is compared with.
const DIFF_BYTES: usize = 8 << 20;

const DOUBTED: &str = "Its last call gave no answer, and may have taken effect.";

/// Is told how far a running call has come.
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;

pub enum Admission {
    Allowed,
    /// The user approved this tool in advance.
    Approved,
    Ask(Question),
    Denied,
    NoSuchTool(String),
    Mismatch(String),
}

pub enum Ran {
    Finished(ToolResult),
    /// It did nothing, because this input needs the user's approval.
    MustAsk(Question),
    /// It began, and gave no answer, for this reason.
    Lost(String),
}

/// What has changed about a tool's permission during the turn.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Approved,
    Allowed,
    /// A call's outcome is unknown, so whether to repeat it is the user's decision.
    Doubted,
}

pub struct Toolbox {
    conversation: ConversationId,
    /// Set once the turn's servers have started.
    tools: OnceLock<Vec<Tool>>,
    standings: Mutex<HashMap<String, Standing>>,
    folder: Option<Folder>,
    index: Arc<knowledge::Index>,
}

impl Toolbox {
    pub fn new(engine: &Engine, conversation: ConversationId, options: &Options, approved: &[String]) -> Result<Self> {
        let folder = options
            .folder
            .as_ref()
            .map(|path| Folder::open(path).map_err(|cause| Error::ToolFolder { path: path.clone(), cause }));
        let standings = Mutex::new(approved.iter().map(|name| (name.clone(), Standing::Approved)).collect());
        let index = engine.indexes.of(options.folder.as_deref());
        Ok(Self { conversation, tools: OnceLock::new(), standings, folder: folder.transpose()?, index })
    }

    pub fn fill(&self, tools: Vec<Tool>) {
        let _ = self.tools.set(tools);
    }

    fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.get().into_iter().flatten()
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools().map(|tool| tool.spec.clone()).collect()
    }

    fn find(&self, name: &str) -> Option<&Tool> {
        self.tools().find(|tool| tool.spec.name == name)
    }

    pub fn changes(&self, name: &str) -> bool {
        self.find(name).is_some_and(|tool| tool.changes)
    }

    pub fn allow(&self, name: &str) {
        self.standings.lock().insert(name.to_owned(), Standing::Allowed);
    }

    /// Returns what the tool asks from now on, if it changes things.
    pub fn doubt(&self, name: &str) -> Option<Question> {
        self.standings.lock().extend(self.changes(name).then(|| (name.to_owned(), Standing::Doubted)));
        self.changes(name).then(|| Question { why: DOUBTED.into(), wants: Wants::Once })
    }

    pub fn admit(&self, name: &str, input: &Input) -> Admission {
        let Some(tool) = self.find(name) else {
            let offered: Vec<_> = self.tools().map(|tool| tool.spec.name.as_str()).collect();
            let no_folder = Builtin::named(name).is_some_and(Builtin::needs_folder) && self.folder.is_none();
            let why = if no_folder { ", because the user has picked no folder" } else { "" };
            let name = excerpt(name, 80);
            return Admission::NoSuchTool(format!(
                "No tool named \"{name}\" is available{why}. The tools are: [{}].",
                offered.join(", ")
            ));
        };
        if let Some(mismatch) = schema::mismatch(&tool.spec.schema, input) {
            return Admission::Mismatch(format!(
                "The input does not fit the schema of {name}: {mismatch}. The call was not run."
            ));
        }
        let ask = |why: &str, wants| Admission::Ask(Question { why: why.into(), wants });
        match (self.standings.lock().get(name), tool.permission, &tool.kind) {
            (None, Permission::Deny | Permission::Off, _) => Admission::Denied,
            (.., Kind::Mock { answer: None }) => ask("This mock tool answers what you type.", Wants::Answer),
            (Some(Standing::Doubted), ..) => ask(DOUBTED, Wants::Once),
            (Some(Standing::Approved), ..) => Admission::Approved,
            (Some(Standing::Allowed), ..) | (_, Permission::Allow, _) => Admission::Allowed,
            (.., Kind::Remote(server, _)) => {
                ask(&format!("This call goes to the server {}.", server.form.name), Wants::Approval)
            }
            _ if tool.changes => ask("This call changes your folder.", Wants::Approval),
            _ => ask("This tool is set to ask first.", Wants::Approval),
        }
    }

    /// What a file holds now: nothing if there is none, and `None` if that cannot be shown.
    pub fn present_text(&self, path: &str) -> Option<String> {
        let folder = self.folder.as_ref()?;
        if folder.lacks(path) {
            Some(String::new())
        } else {
            folder.read_text(path, DIFF_BYTES).ok().filter(|text| text.len() + 8 < DIFF_BYTES)
        }
    }

    pub async fn run(
        self: Arc<Self>,
        engine: Arc<Engine>,
        name: String,
        input: Input,
        approved: bool,
        progress: Progress,
    ) -> Ran {
        let ran = match self.find(&name).map(|tool| &tool.kind) {
            Some(Kind::Remote(server, tool)) => {
                engine.call_server(server, tool, &input, self.conversation, progress).await
            }
            Some(Kind::Mock { answer }) => Ran::Finished(ToolResult::ok(answer.clone().unwrap_or_default())),
            Some(&Kind::Builtin(tool)) => {
                let toolbox = self.clone();
                match tokio::task::spawn_blocking(move || {
                    tool.run(&input, toolbox.folder.as_ref(), &toolbox.index, approved)
                })
                .await
                {
                    Ok(Ok(text)) => Ran::Finished(ToolResult::ok(text)),
                    Ok(Err(Refusal::Failed(why))) => Ran::Finished(ToolResult::error(why)),
                    Ok(Err(Refusal::Private)) => Ran::MustAsk(Question {
                        why: "This path is hidden or git-ignored, so it may hold secrets.".into(),
                        wants: Wants::Once,
                    }),
                    Err(_) => Ran::Lost("The tool crashed.".into()),
                }
            }
            None => Ran::Finished(ToolResult::error("There is no such tool.")),
        };
        match ran {
            Ran::Finished(result) => Ran::Finished(ToolResult { text: shortened(result.text), ..result }),
            other => other,
        }
    }
}

/// Within the limit, note included.
fn shortened(mut text: String) -> String {
    if text.len() > RESULT_BYTES {
        text.truncate(text.floor_char_boundary(RESULT_BYTES - 128));
        text += &format!("\n[Cut after {}: a result is limited to 256 KiB.]", count(text.len(), "byte"));
    }
    text
}
