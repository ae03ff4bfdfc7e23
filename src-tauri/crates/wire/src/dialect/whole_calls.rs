//! For writing a format in which a call comes whole: holds each call's fragments until its block closes.

use std::collections::HashMap;

use crate::call_id::is_made_up;
use crate::event::{BlockIndex, BlockStart, Event};
use crate::fields;
use crate::json::{Fields, Json};

#[derive(Default)]
pub struct WholeCalls(HashMap<BlockIndex, WholeCall>);

pub struct WholeCall {
    pub id: String,
    pub name: String,
    pub text: String,
}

impl WholeCalls {
    /// The call that this event completes.
    pub fn take(&mut self, event: &Event) -> Option<WholeCall> {
        match event {
            Event::Open { index, kind: BlockStart::Call { id, name, .. }, .. } => {
                self.0.insert(*index, WholeCall { id: id.clone(), name: name.clone(), text: String::new() });
            }
            Event::Fragment { index, piece } => self.0.get_mut(index)?.text += &piece.text(),
            Event::Close { index, .. } => return self.0.remove(index),
            _ => {}
        }
        None
    }
}

impl WholeCall {
    /// `None` if it is no JSON object, which such a format has no way to carry.
    pub fn input(&self) -> Option<Json> {
        let text = if self.text.trim().is_empty() { "{}" } else { &self.text };
        let input = Json::parse(text).ok().filter(|input| input.text().starts_with('{'))?;
        Some(input.on_one_line().into_owned())
    }

    pub fn id_member(&self) -> Fields {
        if is_made_up(&self.id) {
            Fields::new()
        } else {
            fields! { "id": self.id }
        }
    }
}
