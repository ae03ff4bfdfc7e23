//! The types of item that are calls, each with the members that hold its name and its input.

use crate::event::InputForm;
use crate::json::{Fields, member};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallKind {
    Function,
    Custom,
    ApplyPatch,
    Shell,
    LocalShell,
}

impl CallKind {
    const ALL: [Self; 5] = [Self::Function, Self::Custom, Self::ApplyPatch, Self::Shell, Self::LocalShell];

    pub fn named(item_type: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.item_type() == item_type)
    }

    pub fn of(item: &Fields) -> Option<Self> {
        Self::named(member(item, "type")?)
    }

    /// That of its result has `_output` added.
    pub fn item_type(self) -> &'static str {
        match self {
            Self::Function => "function_call",
            Self::Custom => "custom_tool_call",
            Self::ApplyPatch => "apply_patch_call",
            Self::Shell => "shell_call",
            Self::LocalShell => "local_shell_call",
        }
    }

    /// The name of a tool that is built in. Other calls give their own.
    pub fn tool(self) -> Option<&'static str> {
        self.item_type().strip_suffix("_call").filter(|_| self.form() == InputForm::Object)
    }

    pub fn name_in(self, item: &Fields) -> Option<String> {
        self.tool().map(str::to_owned).or_else(|| member(item, "name"))
    }

    pub fn input_key(self) -> &'static str {
        match self {
            Self::Function => "arguments",
            Self::Custom => "input",
            Self::ApplyPatch => "operation",
            Self::Shell | Self::LocalShell => "action",
        }
    }

    pub fn form(self) -> InputForm {
        match self {
            Self::Function => InputForm::Json,
            Self::Custom => InputForm::Text,
            Self::ApplyPatch | Self::Shell | Self::LocalShell => InputForm::Object,
        }
    }

    /// Whether a member of the item is kept beside the call for replay. A call with no `type` kept is a function's.
    pub fn keeps(self, key: &str) -> bool {
        match key {
            "type" => self != Self::Function,
            "id" | "status" | "call_id" | "name" | "created_by" => false,
            _ => key != self.input_key(),
        }
    }
}

/// Whether the `environment` of a shell, or of a call to one, is the provider's.
pub fn is_hosted(environment: Option<Fields>) -> bool {
    environment.is_some_and(|environment| member::<&str>(&environment, "type").is_some_and(|kind| kind != "local"))
}
