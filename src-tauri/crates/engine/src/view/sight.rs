//! An attempt's view and the lines that go with it, in one answer, so that they are painted in one frame.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AttemptView, Page, PageRequest, Seek};
use crate::{AttemptId, Engine, Result};

#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct Look {
    pub attempt: AttemptId,
    pub seek: Seek,
    /// Each is answered for the moment that is sought, whatever it says itself.
    pub pages: Vec<PageRequest>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct Sight {
    pub view: AttemptView,
    pub pages: Vec<Page>,
}

impl Engine {
    pub fn look(&self, look: Look) -> Result<Sight> {
        let view = self.inspect(look.attempt, look.seek)?;
        let pages =
            look.pages.into_iter().map(|request| self.page(&PageRequest { until: view.moment.until, ..request }));
        Ok(Sight { pages: pages.collect::<Result<_>>()?, view })
    }
}
