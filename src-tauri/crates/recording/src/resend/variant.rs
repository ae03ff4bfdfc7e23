//! One of the forms of a request that a resend compares. It is stored as it serialises.

use blockstop_wire::any_dialect::is_reserved_key;
use blockstop_wire::json::Fields;
use blockstop_wire::resend::RequestChanges;
use blockstop_wire::words::excerpt;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::redact::credentials::without_credential_fields;

const LABEL_CHARS: usize = 80;

/// Counted from 1 within its resend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct VariantId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// Empty unless the user has named it.
    pub name: String,
    pub changes: RequestChanges,
}

impl Variant {
    /// Its name, or else what it changes.
    pub fn label(&self) -> String {
        let RequestChanges { model, system, tools, patch, without_provider_tools } = &self.changes;
        let mut changed = Vec::from_iter(model.clone());
        if system.is_some() {
            changed.push("System prompt".into());
        }
        changed.extend(tools.iter().map(|tool| match (&tool.description, &tool.schema) {
            (Some(_), None) => format!("Description of {}", tool.name),
            (None, Some(_)) => format!("Schema of {}", tool.name),
            _ => format!("Definition of {}", tool.name),
        }));
        changed.extend(patch.iter().map(|(key, value)| match value.text() {
            "null" => format!("No {key}"),
            text if text.starts_with(['{', '[']) => key.clone(),
            text => format!("{key} {}", excerpt(text, 20)),
        }));
        if *without_provider_tools {
            changed.push("No provider tools".into());
        }
        match self.name.trim() {
            "" if changed.is_empty() => "As recorded".into(),
            "" => excerpt(&changed.join(" · "), LABEL_CHARS),
            name => excerpt(name, LABEL_CHARS),
        }
    }
}

/// Members that the user has typed, to be merged into a request's body. The error completes "They cannot be used:".
pub fn read_extra_fields(typed: &str) -> Result<Fields, String> {
    let text = typed.trim_prefix('\u{feff}').trim();
    match serde_json::from_str::<Fields>(text) {
        _ if text.is_empty() => Ok(Fields::new()),
        Err(error) => Err(format!("they must be one JSON object ({error})")),
        Ok(_) if without_credential_fields(text) != text => {
            Err("they hold a credential, and are stored in the open; use a header".into())
        }
        Ok(fields) => match fields.keys().find(|key| is_reserved_key(key)) {
            Some(key) => Err(format!("\"{key}\" is set by Blockstop")),
            None => Ok(fields),
        },
    }
}
