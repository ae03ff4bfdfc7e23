//! The tools that a conversation offers, and whether and how a call to one may run.

mod builtin;
mod folder;
mod knowledge;
pub(crate) mod schema;

use std::sync::Arc;

use blockstop_wire::history::ToolResult;
use blockstop_wire::input::Input;
use blockstop_wire::request::ToolSpec;
use blockstop_wire::words::{count, excerpt};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use builtin::Builtin;
pub(crate) use knowledge::Indexes;

use crate::conversation::Options;
use crate::{Error, Result};
use folder::Folder;

/// The most of a result that is sent to the model.
const RESULT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Allow,
    Ask,
    /// The model sees the tool, and its calls are refused.
    Deny,
    /// The model does not see the tool.
    Off,
}

pub(crate) enum Admission {
    Allowed,
    /// The user approved this tool in advance.
    Approved,
    Ask {
        why: String,
    },
    Denied,
    NoSuchTool(String),
    Mismatch(String),
}

pub(crate) enum Ran {
    Finished(ToolResult),
    /// It did nothing, because this input needs the user's approval.
    MustAsk {
        why: String,
    },
}

/// Why a tool gave no answer.
enum Refusal {
    Failed(String),
    /// The path is hidden or git-ignored, and the call was not approved.
    Private,
}

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Failed(why)
    }
}

/// The tools of one turn.
pub(crate) struct Toolbox {
    options: Options,
    approved: Vec<String>,
    folder: Option<Folder>,
    index: Arc<knowledge::Index>,
}

impl Options {
    pub fn permission(&self, tool: Builtin) -> Permission {
        self.permissions.get(tool.name()).copied().unwrap_or(tool.default_permission())
    }

    /// Always in the same order, since signed thinking is bound to the list.
    pub(crate) fn offered(&self) -> impl Iterator<Item = Builtin> {
        let usable = |tool: &Builtin| self.folder.is_some() || !tool.needs_folder();
        Builtin::ALL.into_iter().filter(usable).filter(|tool| self.permission(*tool) != Permission::Off)
    }
}

pub(crate) fn specs(options: &Options) -> Vec<ToolSpec> {
    options.offered().map(Builtin::spec).collect()
}

impl Toolbox {
    pub fn new(options: &Options, approved: &[String], indexes: &Indexes) -> Result<Self> {
        let folder = options
            .folder
            .as_ref()
            .map(|path| Folder::open(path).map_err(|cause| Error::ToolFolder { path: path.clone(), cause }));
        let index = indexes.of(options.folder.as_deref());
        Ok(Self { options: options.clone(), approved: approved.to_vec(), folder: folder.transpose()?, index })
    }

    fn find(&self, name: &str) -> Option<Builtin> {
        self.options.offered().find(|tool| tool.name() == name)
    }

    pub fn changes(&self, name: &str) -> bool {
        self.find(name).is_some_and(Builtin::changes)
    }

    pub fn admit(&self, name: &str, input: &Input) -> Admission {
        let Some(tool) = self.find(name) else {
            let offered: Vec<_> = self.options.offered().map(Builtin::name).collect();
            let no_folder = Builtin::named(name).is_some_and(Builtin::needs_folder) && self.folder.is_none();
            let why = if no_folder { ", because the user has picked no folder" } else { "" };
            let name = excerpt(name, 80);
            return Admission::NoSuchTool(format!(
                "No tool named \"{name}\" is available{why}. The tools are: [{}].",
                offered.join(", ")
            ));
        };
        if let Some(mismatch) = schema::mismatch(&tool.spec().schema, input) {
            return Admission::Mismatch(format!(
                "The input does not fit the schema of {name}: {mismatch}. The call was not run."
            ));
        }
        match self.options.permission(tool) {
            _ if self.approved.iter().any(|approved| approved == name) => Admission::Approved,
            Permission::Allow => Admission::Allowed,
            Permission::Ask if tool.changes() => Admission::Ask { why: "This call changes your folder.".into() },
            Permission::Ask => Admission::Ask { why: "This tool is set to ask first.".into() },
            Permission::Deny | Permission::Off => Admission::Denied,
        }
    }

    /// Blocks until the tool is done.
    pub fn run(&self, name: &str, input: &Input, approved: bool) -> Ran {
        let tool = self.find(name).ok_or_else(|| Refusal::Failed("There is no such tool.".into()));
        Ran::Finished(match tool.and_then(|tool| tool.run(input, self.folder.as_ref(), &self.index, approved)) {
            Ok(text) => ToolResult::ok(shortened(text)),
            Err(Refusal::Failed(why)) => ToolResult::error(shortened(why)),
            Err(Refusal::Private) => {
                return Ran::MustAsk { why: "This path is hidden or git-ignored, so it may hold secrets.".into() };
            }
        })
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
