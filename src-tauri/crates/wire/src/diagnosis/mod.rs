//! Explains a reply whose body has ended: how it ended, why each broken call broke, and what is wrong with its
//! content. A healthy reply gets no finding. Nothing here changes a verdict, or makes a call of anything.

mod broken_input;
mod context;
pub(crate) mod dropped;
mod encoded;
mod ending;
mod expected_type;
mod leaked;
mod malformed;
mod members;
mod pace;
mod runaway;
mod text_call;

pub(crate) use context::Context;
pub use dropped::BAD_CHECKSUM;
pub use leaked::leak_in_name;

use crate::finding::{Code, Finding};
use crate::reply::BlockBody;

pub(crate) fn explain(context: &Context) -> Vec<Finding> {
    if context.reply.is_undecoded() {
        return Vec::new();
    }
    let mut about_blocks = Vec::new();
    for (position, block) in context.reply.blocks.iter().enumerate() {
        let runaway = runaway::find(context, position);
        match &block.body {
            BlockBody::Call(call) => {
                about_blocks.extend(broken_input::explain(context, position, call, runaway.is_some()));
                if !call.server && !block.void {
                    about_blocks.extend(leaked::find(context, position, call));
                    about_blocks.extend(encoded::find(context, position, call));
                }
            }
            BlockBody::Text(text) | BlockBody::Thinking { text, .. } => {
                if let Some(at) = text.damaged_at() {
                    let message = format!("The text of block {} is damaged at byte {at}.", block.index);
                    about_blocks.push(Finding::new(
                        Code::DamagedText,
                        message,
                        context.closed(position),
                        Some(position),
                    ));
                }
            }
            BlockBody::Opaque { .. } => {}
        }
        about_blocks.extend(runaway);
    }
    let ran_away = about_blocks.iter().any(|finding| finding.code == Code::Runaway);
    [ending::explain(context, ran_away), about_blocks, text_call::find(context), pace::explain(context.log)].concat()
}
