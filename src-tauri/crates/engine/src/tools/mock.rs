//! Tools that the user defines, which do nothing but give a fixed answer or ask the user for one.

use blockstop_wire::Json;
use blockstop_wire::history::legal;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::Builtin;
use crate::{Engine, Error, Result};

const SETTING: &str = "mocks";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export)]
pub struct Mock {
    pub name: String,
    pub description: String,
    /// A JSON Schema, as text.
    pub schema: String,
    /// `None` asks the user to type one at each call.
    pub answer: Option<String>,
}

fn example() -> Mock {
    let schema = serde_json::json!({ "type": "object", "properties": { "location": { "type": "string", "description": "A city" } }, "required": ["location"] });
    Mock {
        name: "get_weather".into(),
        description: "Get the weather for a location. This is a mock: its answers are made up.".into(),
        schema: format!("{schema:#}"),
        answer: Some(r#"{"sky": "light rain", "celsius": 18, "note": "Mock data, not a real forecast."}"#.into()),
    }
}

impl Mock {
    /// Without the layout that it was typed in.
    pub(super) fn compact_schema(&self) -> Json {
        Json::of(&serde_json::from_str::<Value>(&self.schema).unwrap_or_default())
    }

    fn check(&self) -> Result<(), String> {
        let schema: Value =
            serde_json::from_str(&self.schema).map_err(|why| format!("its schema is not JSON ({why})"))?;
        jsonschema::validator_for(&schema).map_err(|why| format!("its schema is not a valid one ({why})"))?;
        Err(match () {
            _ if legal(&self.name, "x") != self.name => "its name may have 1 to 64 letters, digits, - and _",
            _ if Builtin::named(&self.name).is_some() || self.name.contains("__") => {
                "its name is a built-in tool's, or has the __ of a server's"
            }
            _ if self.description.trim().is_empty() => {
                "it needs a description, which is all that the model knows of it"
            }
            _ if schema["type"] != "object" => "its schema must have \"type\": \"object\"",
            _ => return Ok(()),
        }
        .into())
    }
}

impl Engine {
    pub fn mocks(&self) -> Result<Vec<Mock>> {
        Ok(self.store.setting(SETTING)?.unwrap_or_else(|| vec![example()]))
    }

    /// Puts `mock` in place of the one called `replaces`. With no `mock`, that one is deleted.
    pub fn save_mock(&self, mock: Option<Mock>, replaces: Option<&str>) -> Result<()> {
        let mut mocks = self.mocks()?;
        let at = mocks.iter().position(|other| Some(other.name.as_str()) == replaces);
        let at = at.inspect(|at| drop(mocks.remove(*at))).unwrap_or(mocks.len());
        if let Some(mock) = mock {
            let is_free = if mocks.iter().any(|other| other.name == mock.name) {
                Err("another has its name".into())
            } else {
                Ok(())
            };
            is_free
                .and(mock.check())
                .map_err(|why| Error::Setting(format!("This mock tool cannot be saved: {why}.")))?;
            mocks.insert(at, mock);
        }
        self.store.set_setting(SETTING, &mocks).inspect(|()| self.store.announce())
    }
}
