//! Cassettes: what vcrpy, go-vcr, Ruby's VCR and httpmock record, as YAML or JSON, read one interaction at a time.
//!
//! Nothing in a file is evaluated. A tag only ever says how a scalar is spelled.

mod body;
mod interaction;
mod mend;
mod node;
mod scalar;
mod source;
mod start;
mod unpack;
mod yaml;

use std::io::Read;

use blockstop_wire::words::count;

use super::error::ImportError;
use super::http::HttpReader;
use super::imported::{Keep, OnImported};
use interaction::Interaction;
pub use start::find_start;
use unpack::Unpacker;

/// `start` is where the cassette begins in the text, past whatever stands on top of it.
pub fn read(text: impl Read, start: usize, keep: Keep, found: OnImported) -> Result<(), ImportError> {
    let (mut exchanges, mut unpacker) = (HttpReader::new(keep), Unpacker::default());
    let (mut entries, mut responses, mut wanted) = (0, 0, true);
    let (mut form, mut cut_at) = (None, None);
    let walked = yaml::read_interactions(text, start, &mut |item| {
        let Interaction { exchange, is_cut } = Interaction::read(&item, &mut unpacker);
        form = exchange.as_ref().map(|exchange| exchange.origin.form).or(form);
        if is_cut {
            cut_at = Some(item.last_line);
        }
        if let Some(imported) = exchange.and_then(|exchange| exchanges.read(entries, exchange)) {
            (responses, wanted) = (responses + 1, found(imported));
        }
        entries += 1;
        wanted
    });
    match (walked, cut_at) {
        _ if !wanted => Ok(()),
        (Err(error), _) => Err(error),
        (Ok(()), Some(line)) => Err(ImportError::CutCassette(line)),
        (Ok(()), None) if responses == 0 => {
            let name = form.map_or("a cassette", |form| form.name());
            Err(ImportError::NoStream(format!("{name} with {}, none to a model", count(entries, "request"))))
        }
        (Ok(()), None) => Ok(()),
    }
}
