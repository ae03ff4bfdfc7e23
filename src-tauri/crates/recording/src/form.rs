//! What an MCP server asks the user to fill in, and their answer. Neither is ever stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What a server asks in the middle of a call.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Form {
    /// Names it in an answer, so that the answer cannot reach a later form.
    pub serial: u32,
    pub server: String,
    pub message: String,
    pub fields: Vec<FormField>,
    /// The server is running several calls, and has not said which of them asks.
    pub call_is_guessed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct FormField {
    pub name: String,
    pub title: String,
    pub description: String,
    /// What it takes, such as "a whole number from 1 to 9". Empty if that is any text, or any one of its choices.
    pub rule: String,
    pub required: bool,
    /// With none, its value is typed.
    pub choices: Vec<FieldChoice>,
    pub takes_several: bool,
    pub initial: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FieldChoice {
    pub value: String,
    pub title: String,
}

/// By each field's name: the text that was typed, or the values that were chosen.
pub type FieldValues = BTreeMap<String, Vec<String>>;

/// By each field's name, what is wrong with its value.
pub type FieldProblems = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FormAnswer {
    Accept(FieldValues),
    /// The user says no.
    Decline,
    /// The user makes no choice, or cannot be asked.
    Cancel,
}

impl FormField {
    /// Its values, without an empty text.
    pub fn values_in<'a>(&self, values: &'a FieldValues) -> Vec<&'a str> {
        let given = values.get(&self.name).into_iter().flatten().map(String::as_str);
        given.filter(|value| !value.is_empty() || !self.choices.is_empty()).collect()
    }

    /// What to say of a value that it does not take.
    pub fn demand(&self) -> String {
        match (self.choices.is_empty(), self.rule.as_str()) {
            (true, "") => "Fill this in.".into(),
            (true, rule) => format!("Enter {rule}."),
            (false, "") => "Choose one.".into(),
            (false, rule) => format!("Choose {rule}."),
        }
    }
}
