//! The defaults that a tool's schema gives for the members of its input.

use serde_json::Value;

/// References and alternatives are followed this far, since they may go round in a circle.
const MOST_SCHEMAS: usize = 64;

/// The schemas that may describe one place in an input.
#[derive(Clone, Default)]
pub struct Defaults<'a> {
    root: Option<&'a Value>,
    schemas: Vec<&'a Value>,
}

impl<'a> Defaults<'a> {
    pub fn of(schema: &'a Value) -> Self {
        Self { root: Some(schema), schemas: Vec::new() }.with(vec![schema])
    }

    pub fn member(&self, key: &str) -> Self {
        self.with(self.schemas.iter().filter_map(|schema| schema.get("properties")?.get(key)).collect())
    }

    pub fn items(&self) -> Self {
        self.with(self.schemas.iter().filter_map(|schema| schema.get("items")).collect())
    }

    pub fn values(&self) -> impl Iterator<Item = &'a Value> {
        self.schemas.iter().filter_map(|schema| schema.get("default"))
    }

    /// Adds the schemas that these refer to, and their alternatives.
    fn with(&self, mut schemas: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while let Some(schema) = schemas.get(next).copied().filter(|_| schemas.len() < MOST_SCHEMAS) {
            let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
            schemas.extend(pointer.and_then(|pointer| self.root?.pointer(pointer)));
            schemas.extend(["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten());
            next += 1;
        }
        Self { root: self.root, schemas }
    }
}
