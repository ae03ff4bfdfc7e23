//! The tools of one turn: whether a call may run, and running it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use blockstop_recording::call_run::{CallOutcome, Question, Wants};
use blockstop_recording::redact::secrets::Secrets;
use blockstop_recording::schema;
use blockstop_wire::history::ToolResult;
use blockstop_wire::input::Input;
use blockstop_wire::media::Attachment;
use blockstop_wire::request::ToolSpec;
use blockstop_wire::unfinished::{DENIED_BY_SETTINGS, NOT_RUN};
use blockstop_wire::words::{count, excerpt};
use parking_lot::Mutex;

use super::builtin::{Arguments, Builtin, RESULT_BYTES};
use super::diffs::FileDiffs;
use super::folder::{Folder, ToolError};
use super::knowledge::SearchIndex;
use super::tool::{Tool, ToolKind};
use crate::attachment::identify;
use crate::error::{Error, Result};
use crate::id::ConversationId;
use crate::mcp::call::call_server;
use crate::mcp::running::OnNews;
use crate::saved::options::{ChatOptions, Permission};
use crate::store::blobs::BlobStore;

const MASKED: &str = "The input holds the mask that stands for one of the user's keys, so the call was not run: it would \
    put the mask in the key's place. You cannot see or pass on the key. Tell the user what to change instead.";

const UNANSWERED: &str = "Its last call gave no answer, and may have taken effect.";

pub enum Admission {
    Allowed,
    /// The user approved this tool in advance.
    Approved,
    Ask(Question),
    /// With the reason, for the model.
    Refused(CallOutcome, String),
}

pub enum ToolOutcome {
    Finished(ToolResult),
    /// It did nothing, because this input needs the user's approval.
    MustAsk(Question),
    /// It began, and gave no answer, for this reason.
    Lost(String),
}

pub struct Toolbox {
    conversation: ConversationId,
    /// Set once the turn's servers have started.
    tools: OnceLock<Vec<Tool>>,
    /// The tools that the user has approved in advance.
    approved: Vec<String>,
    /// Those with a call whose outcome is unknown, so that whether to repeat it is the user's decision.
    unanswered: Mutex<HashSet<String>>,
    pub diffs: Mutex<FileDiffs>,
    folder: Option<Folder>,
    folder_path: Option<PathBuf>,
    index: Arc<SearchIndex>,
    blobs: BlobStore,
    secrets: Arc<Secrets>,
}

impl Toolbox {
    pub fn new(
        conversation: ConversationId,
        options: &ChatOptions,
        approved: &[String],
        index: Arc<SearchIndex>,
        blobs: BlobStore,
        secrets: Arc<Secrets>,
    ) -> Result<Self> {
        let folder = options.folder.as_ref().map(|path| {
            Folder::open(path, secrets.clone()).map_err(|cause| Error::ToolFolder { path: path.clone(), cause })
        });
        Ok(Self {
            conversation,
            tools: OnceLock::new(),
            approved: approved.to_vec(),
            unanswered: Mutex::default(),
            diffs: Mutex::default(),
            folder: folder.transpose()?,
            folder_path: options.folder.clone(),
            index,
            blobs,
            secrets,
        })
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

    /// Returns what the tool asks from now on, if it changes things.
    pub fn note_unanswered(&self, name: &str) -> Option<Question> {
        self.changes(name).then(|| {
            self.unanswered.lock().insert(name.to_owned());
            Question::new(UNANSWERED, Wants::Once)
        })
    }

    /// Checks a call, and says what `options`, the conversation's at this moment, let it do.
    pub fn admit(&self, options: &ChatOptions, block: usize, name: &str, input: &Input) -> Admission {
        let Some(tool) = self.find(name) else {
            let offered: Vec<_> = self.tools().map(|tool| tool.spec.name.as_str()).collect();
            let no_folder = Builtin::named(name).is_some_and(Builtin::needs_folder) && self.folder.is_none();
            let why = if no_folder { ", because the user has picked no folder" } else { "" };
            let name = excerpt(name, 80);
            return Admission::Refused(
                CallOutcome::NoSuchTool,
                format!("No tool named \"{name}\" is available{why}. The tools are: [{}].", offered.join(", ")),
            );
        };
        if let Some(mismatch) = schema::mismatch(&tool.spec.schema, input) {
            return Admission::Refused(
                CallOutcome::SchemaMismatch,
                format!("The input does not fit the schema of {name}: {mismatch}. {NOT_RUN}"),
            );
        }
        if self.holds_mask(input) {
            return Admission::Refused(CallOutcome::NotRun, MASKED.into());
        }
        match (self.permit(options, name), &tool.kind) {
            (Admission::Ask(question), &ToolKind::Builtin(builtin)) => {
                match self.prepare(builtin, block, input, question) {
                    Ok(question) => Admission::Ask(question),
                    Err(why) => Admission::Refused(CallOutcome::Failed, why),
                }
            }
            (admission, _) => admission,
        }
    }

    fn holds_mask(&self, input: &Input) -> bool {
        let (keys, json) = (self.secrets.known(), input.json());
        // Any character may be written as an escape.
        let plain = if json.text().contains(r"\u00") { json.read::<serde_json::Value>() } else { None };
        keys.holds_mask(json.text()) || plain.is_some_and(|plain| keys.holds_mask(&plain.to_string()))
    }

    /// What `options` let a tool do, whatever its input.
    pub fn permit(&self, options: &ChatOptions, name: &str) -> Admission {
        let denied = || Admission::Refused(CallOutcome::Denied, DENIED_BY_SETTINGS.into());
        let Some(tool) = self.find(name) else { return denied() };
        let permission = options.permissions.get(name).copied().unwrap_or(tool.usual);
        let is_withdrawn = match &tool.kind {
            ToolKind::Remote(runner, _) => !options.servers.contains(&runner.server.form.name),
            ToolKind::Builtin(_) => self.folder_path.is_some() && self.folder_path != options.folder,
            ToolKind::Mock { .. } => false,
        };
        // An approval in advance goes before the permission that the turn began with, but not before a later one.
        let is_approved = permission == tool.permission && self.approved.iter().any(|approved| approved == name);
        let ask = |why: &str, wants| Admission::Ask(Question::new(why, wants));
        match (permission, &tool.kind) {
            _ if is_withdrawn => denied(),
            (Permission::Deny | Permission::Off, _) if !is_approved => denied(),
            (_, ToolKind::Mock { answer: None }) => ask("This mock tool answers what you type.", Wants::Answer),
            _ if self.unanswered.lock().contains(name) => ask(UNANSWERED, Wants::Once),
            _ if is_approved => Admission::Approved,
            (Permission::Allow, _) => Admission::Allowed,
            (_, ToolKind::Remote(runner, _)) => {
                ask(&format!("This call goes to the server {}.", runner.server.form.name), Wants::Approval)
            }
            _ if tool.changes => ask("This call changes your folder.", Wants::Approval),
            _ => ask("This tool is set to ask first.", Wants::Approval),
        }
    }

    /// Asks about a file only if the call could go through, names where a link leads, and notes a write's diff.
    fn prepare(
        &self,
        builtin: Builtin,
        block: usize,
        input: &Input,
        mut question: Question,
    ) -> Result<Question, String> {
        let Some(folder) = &self.folder else { return Ok(question) };
        let Arguments { path, content } = builtin.arguments(input);
        if builtin.changes() {
            let target = folder.target(&path)?;
            self.diffs.lock().show(block, target, content.into());
            question.has_diff = true;
        }
        if let Some(real) = folder.behind_links(&path)? {
            question.why += &format!(" {} leads to {}.", excerpt(&path, 200), real.display());
        }
        Ok(question)
    }

    fn run_builtin(&self, builtin: Builtin, block: usize, input: &Input, approved: bool) -> ToolOutcome {
        let ask_again = |why: &str| match self.prepare(builtin, block, input, Question::new(why, Wants::Once)) {
            Ok(question) => ToolOutcome::MustAsk(question),
            Err(why) => ToolOutcome::Finished(ToolResult::error(why)),
        };
        let shown = self.diffs.lock().take(block).filter(|_| approved);
        if let Some((shown, folder)) = shown.zip(self.folder.as_ref())
            && folder.target(&builtin.arguments(input).path) != Ok(shown.before)
        {
            return ask_again(
                "The file has changed since its diff was shown, so nothing was written. This is the new diff.",
            );
        }
        match builtin.run(input, self.folder.as_ref(), &self.index, approved) {
            Ok(text) => ToolOutcome::Finished(ToolResult::ok(text)),
            Err(ToolError::Failed(why)) => ToolOutcome::Finished(ToolResult::error(why)),
            Err(ToolError::Private) => ask_again("This path is hidden or git-ignored, so it may hold secrets."),
        }
    }

    /// An image in a tool's result. `None` for anything else.
    fn keep_image(&self, name: &str, bytes: Vec<u8>) -> Option<Attachment> {
        let (image, bytes) = identify(name, bytes).ok().filter(|(found, _)| found.is_image())?;
        self.blobs.add(self.conversation, &image, &bytes).ok().map(|()| image)
    }

    pub async fn run(
        self: Arc<Self>,
        block: usize,
        name: String,
        input: Input,
        approved: bool,
        tell: OnNews,
    ) -> ToolOutcome {
        let ran = match self.find(&name).map(|tool| &tool.kind) {
            Some(ToolKind::Remote(runner, tool)) => {
                let called = call_server(runner, tool, &input, &|name, bytes| self.keep_image(name, bytes), tell).await;
                called.map_or_else(ToolOutcome::Lost, ToolOutcome::Finished)
            }
            Some(ToolKind::Mock { answer }) => {
                ToolOutcome::Finished(ToolResult::ok(answer.clone().unwrap_or_default()))
            }
            Some(&ToolKind::Builtin(builtin)) => {
                let toolbox = self.clone();
                let ran = tokio::task::spawn_blocking(move || toolbox.run_builtin(builtin, block, &input, approved));
                ran.await.unwrap_or_else(|_| ToolOutcome::Lost("The tool crashed.".into()))
            }
            None => ToolOutcome::Finished(ToolResult::error("There is no such tool.")),
        };
        match ran {
            ToolOutcome::Finished(result) => {
                ToolOutcome::Finished(ToolResult { text: shortened(self.secrets.mask(result.text)), ..result })
            }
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
