//! A variant as its form shows it: the whole of each part, of which only what was edited is kept.

use blockstop_recording::resend::variant::{Variant, read_extra_fields};
use blockstop_wire::json::{Fields, Json};
use blockstop_wire::resend::{RequestChanges, RequestParts, ToolChange, ToolPart};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::diff::indented;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct VariantForm {
    pub name: String,
    pub model: String,
    /// One for each part, and at least one.
    pub system: Vec<String>,
    pub tools: Vec<ToolForm>,
    /// The position of the tool to show first: one that is changed, or else the one that was called.
    pub first_tool: usize,
    /// A JSON object to merge into the body, or empty.
    pub options: String,
    pub without_provider_tools: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ToolForm {
    pub name: String,
    pub description: String,
    /// `None` for a freeform tool.
    pub schema: Option<String>,
}

impl VariantForm {
    pub fn of(recorded: &RequestParts, called: Option<&str>, Variant { name, changes }: &Variant) -> Self {
        let tools = recorded.tools.iter().map(|tool| {
            let change = changes.tools.iter().find(|change| change.name == tool.name);
            let schema = change.and_then(|change| change.schema.as_ref()).map(Json::text).or(tool.schema.as_deref());
            ToolForm {
                name: tool.name.clone(),
                description: change.and_then(|change| change.description.clone()).unwrap_or(tool.description.clone()),
                schema: schema.map(indented),
            }
        });
        let mut system = changes.system.clone().unwrap_or_else(|| recorded.system.clone());
        system.resize(recorded.system.len().max(1), String::new());
        let first = changes.tools.first().map(|change| change.name.as_str()).or(called);
        Self {
            first_tool: recorded.tools.iter().position(|tool| Some(tool.name.as_str()) == first).unwrap_or(0),
            name: name.clone(),
            model: changes.model.clone().unwrap_or_else(|| recorded.model.clone()),
            system,
            tools: tools.collect(),
            options: if changes.patch.is_empty() { String::new() } else { indented(Json::of(&changes.patch).text()) },
            without_provider_tools: changes.without_provider_tools,
        }
    }

    /// The error is a sentence for the user.
    pub fn read(self, recorded: &RequestParts) -> Result<Variant, String> {
        let mut tools = Vec::new();
        for (tool, before) in self.tools.into_iter().zip(&recorded.tools) {
            tools.extend(tool.change_from(before)?);
        }
        let said = |parts: &[String]| parts.iter().filter(|part| !part.trim().is_empty()).cloned().collect::<Vec<_>>();
        let changes = RequestChanges {
            model: Some(self.model.trim().to_owned()).filter(|model| !model.is_empty() && *model != recorded.model),
            system: Some(self.system).filter(|system| said(system) != said(&recorded.system)),
            tools,
            patch: read_extra_fields(&self.options).map_err(|why| format!("The options cannot be used: {why}."))?,
            without_provider_tools: self.without_provider_tools,
        };
        Ok(Variant { name: self.name.trim().to_owned(), changes })
    }
}

impl ToolForm {
    fn change_from(self, before: &ToolPart) -> Result<Option<ToolChange>, String> {
        let description = Some(self.description).filter(|description| *description != before.description);
        let typed = self.schema.as_deref().zip(before.schema.as_deref());
        // The order of a schema's keys is part of what the model reads.
        let typed = typed.filter(|(typed, before)| indented(typed) != indented(before));
        let schema = typed.map(|(typed, _)| serde_json::from_str::<Fields>(typed).and_then(|_| Json::parse(typed)));
        let refuse = |error| format!("The schema of {} must be one JSON object ({error}).", before.name);
        let schema = schema.transpose().map_err(refuse)?;
        let is_changed = description.is_some() || schema.is_some();
        Ok(is_changed.then(|| ToolChange { name: before.name.clone(), description, schema }))
    }
}
