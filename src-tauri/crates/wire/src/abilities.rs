//! What a model can be asked for, as far as its id or its server's listing tells.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub const ALL: [Self; 5] = [Self::Low, Self::Medium, Self::High, Self::Xhigh, Self::Max];
    pub(crate) const USUAL: [Self; 3] = [Self::Low, Self::Medium, Self::High];
}

/// `None` is what is not known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Abilities {
    pub efforts: Option<Vec<Effort>>,
    /// In tokens.
    pub context: Option<u64>,
    pub max_output: Option<u32>,
    pub images: Option<bool>,
    pub pdfs: Option<bool>,
    /// Its server lists the parameters that it takes, and a temperature is not among them.
    pub refuses_temperature: bool,
}

impl Abilities {
    pub fn or(self, other: Self) -> Self {
        Self {
            efforts: self.efforts.or(other.efforts),
            context: self.context.or(other.context),
            max_output: self.max_output.or(other.max_output),
            images: self.images.or(other.images),
            pdfs: self.pdfs.or(other.pdfs),
            refuses_temperature: self.refuses_temperature || other.refuses_temperature,
        }
    }
}

/// One entry of a server's list of models.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedModel {
    pub id: String,
    pub abilities: Abilities,
}
