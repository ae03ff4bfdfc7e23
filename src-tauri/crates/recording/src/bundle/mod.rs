//! The `.blockstop` file: JSON Lines, with a header and then one recording on each line.
//! `docs/storage.md` describes it, and a change to these types is a new version of it.

mod earlier;
mod header;
mod record;
mod repeats;
mod writer;

pub use earlier::EarlierRequests;
pub use header::{BundleHeader, DemoInfo, FORMAT, VERSION};
pub use record::BundleRecord;
pub use writer::BundleWriter;
