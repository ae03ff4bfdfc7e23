//! Set-ups: all of a conversation's options under one name, to start other conversations from.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::hidden::Hidden;
use crate::id::SetupId;
use crate::saved::options::ChatOptions;
use crate::saved::setup::SavedSetup;
use crate::search_terms::fold_case;
use crate::store::Store;
use crate::title::checked_title;

pub struct Setups {
    store: Arc<Store>,
    pub(crate) hidden: Hidden<SetupId>,
}

impl Setups {
    pub(crate) fn new(store: Arc<Store>) -> Self {
        Self { store, hidden: Hidden::default() }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<SavedSetup>> {
        let mut setups = self.store.setups.all()?;
        setups.retain(|setup| !self.hidden.contains(&setup.id));
        Ok(setups)
    }

    pub fn get(&self, id: SetupId) -> Result<SavedSetup> {
        self.list()?.into_iter().find(|setup| setup.id == id).ok_or(Error::NotFound("set-up"))
    }

    /// In any case.
    pub fn named(&self, name: &str) -> Result<Option<SavedSetup>> {
        Ok(self.list()?.into_iter().rfind(|setup| fold_case(&setup.name) == fold_case(name.trim())))
    }

    /// Whether this system prompt is safe in one of them.
    pub fn has_prompt(&self, system: &str) -> Result<bool> {
        self.store.setups.has_prompt(system)
    }

    /// Replaces the one of that name.
    pub fn save(&self, name: &str, options: &ChatOptions) -> Result<()> {
        let name = checked_title(name).map_err(|_| Error::Setting("The set-up needs a name.".into()))?;
        self.store.setups.save(self.named(&name)?.map(|setup| setup.id), &name, options)
    }

    pub(crate) fn delete(&self, id: SetupId) -> Result<()> {
        self.store.setups.delete(id)
    }
}
