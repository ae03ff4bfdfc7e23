//! How a variant differs from the recorded request. It is stored as it serialises.

use serde::{Deserialize, Serialize};

use super::parts::{definition_of, system_blocks};
use super::provider_tools::provider_tools;
use super::splices::Splices;
use crate::json::{Fields, Json, merge};
use crate::object::{Object, RawJson};
use crate::read_request::SentRequest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RequestChanges {
    pub model: Option<String>,
    /// A text for each part of the system prompt. A part with a blank text, or none, is left out.
    pub system: Option<Vec<String>>,
    pub tools: Vec<ToolChange>,
    /// Merged into the body.
    pub patch: Fields,
    pub without_provider_tools: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolChange {
    pub name: String,
    pub description: Option<String>,
    pub schema: Option<Json>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ChangeError {
    #[error("it is no request to a model in an API that Blockstop knows")]
    Unreadable,
    #[error("it offers no tool named {0}")]
    NoTool(String),
    #[error("its tool {0} has no schema")]
    NoSchema(String),
    #[error("it names no model, so give one")]
    NoModel,
}

impl RequestChanges {
    /// The body with all of them but the model.
    pub(super) fn applied_to(&self, sent: &SentRequest) -> Result<String, ChangeError> {
        let mut splices = Splices::of(sent.body);
        for change in &self.tools {
            change.splice(sent, &mut splices)?;
        }
        if let Some(texts) = &self.system {
            splice_system(sent, texts, &mut splices);
        }
        let mut body = splices.applied();
        let added = self.system.iter().flatten().find(|text| !text.trim().is_empty());
        if let Some(text) = added.filter(|_| system_blocks(sent).next().is_none()) {
            body = rewritten(&body, |fields| (sent.dialect.api().resend.add_system)(fields, text))?;
        }
        if !self.patch.is_empty() {
            body = rewritten(&body, |fields| merge(fields, &self.patch))?;
        }
        Ok(if self.without_provider_tools { without_provider_tools(body) } else { body })
    }
}

impl ToolChange {
    fn splice(&self, sent: &SentRequest, splices: &mut Splices) -> Result<(), ChangeError> {
        let tool = sent.settings.tools.iter().flatten().find(|tool| tool.name == self.name);
        let tool = tool.ok_or_else(|| ChangeError::NoTool(self.name.clone()))?;
        if let Some(description) = self.description.as_ref().map(Json::of) {
            let definition = definition_of(tool.raw);
            match Object::of(definition).members().filter(|(key, _)| *key == "description").last() {
                Some((_, before)) => splices.replace(before, &description),
                None => splices.add_member(definition, "description", &description),
            }
        }
        if let Some(schema) = &self.schema {
            splices.replace(tool.schema.ok_or_else(|| ChangeError::NoSchema(self.name.clone()))?, schema);
        }
        Ok(())
    }
}

/// Each part keeps its place, and with it any cache marker.
fn splice_system(sent: &SentRequest, texts: &[String], splices: &mut Splices) {
    let mut gone = Vec::new();
    for (at, block) in system_blocks(sent).enumerate() {
        match texts.get(at) {
            Some(text) if Some(text.as_str()) == block.text() => {}
            Some(text) if !text.trim().is_empty() => {
                splices.replace(Object::of(block.raw).raw("text").unwrap_or(block.raw), &Json::of(text));
            }
            _ => {
                splices.remove(block.raw);
                gone.push(std::ptr::from_ref(block));
            }
        }
    }
    for message in &sent.history.messages {
        if !message.blocks.is_empty() && message.blocks.iter().all(|block| gone.contains(&std::ptr::from_ref(block))) {
            splices.remove(message.raw);
        }
    }
}

fn without_provider_tools(body: String) -> String {
    let before = Object::parse(&body).unwrap_or_default();
    let mut splices = Splices::of(&body);
    let removed: Vec<_> = provider_tools(&before).into_iter().map(|tool| tool.raw).collect();
    removed.iter().for_each(|raw| splices.remove(*raw));
    // APIs refuse a choice of a tool that is not there, and an empty list of tools.
    let choice = before.object("tool_choice").unwrap_or_default();
    let is_chosen = |tool: &RawJson| {
        let key = if choice.has("name") { "name" } else { "type" };
        choice.text(key).is_some_and(|chosen| Object::of(*tool).is(key, &chosen))
    };
    if let Some(raw) = before.raw("tool_choice").filter(|_| removed.iter().any(is_chosen)) {
        splices.remove(raw);
    }
    let config = before.object("toolConfig").filter(|config| config.has("tools"));
    let mut tools = config.as_ref().unwrap_or(&before).items("tools").peekable();
    if tools.peek().is_some() && tools.all(|tool| removed.contains(&tool)) {
        let about_tools = ["tools", "tool_choice", "toolConfig", "parallel_tool_calls"];
        about_tools.iter().filter_map(|key| before.raw(key)).for_each(|raw| splices.remove(raw));
    }
    splices.applied()
}

pub(super) fn rewritten(body: &str, change: impl FnOnce(&mut Fields)) -> Result<String, ChangeError> {
    let mut fields: Fields = serde_json::from_str(body).map_err(|_| ChangeError::Unreadable)?;
    change(&mut fields);
    Ok(Json::of(&fields).text().to_owned())
}
