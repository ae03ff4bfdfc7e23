//! Why a file cannot be read. Each message goes on from the file's name.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("it is larger than the limit of 2 GiB")]
    TooLarge,
    #[error("it is not a model's response; it looks like {0}")]
    NoStream(String),
    #[error("it is a log whose events are cut short or damaged, from line {0} on; log each event whole, as JSON")]
    UnreadableEvents(u32),
    #[error("its line {0} is longer than the limit of 32 MiB, so the rest of it was not read")]
    LongLine(u32),
    #[error("it is a HAR file that is damaged or cut short, so the rest of it was not read: {0}")]
    DamagedHar(String),
    #[error("it is a HAR file that has no body for {0} from a model; export it with content")]
    HarWithoutBodies(String),
    #[error("it is a cassette that is cut short at line {0}, inside an interaction")]
    CutCassette(u32),
    #[error("it is a cassette that is damaged at line {line}, so the rest of it was not read: {why}")]
    DamagedCassette { line: u32, why: String },
    #[error("it is YAML that was not read past line {line}, because {why}")]
    UnboundedYaml { line: u32, why: &'static str },
    #[error("it is a .blockstop file that is damaged or cut short: {0}")]
    DamagedBundle(String),
    #[error("it is a .blockstop file of version {0}, and this Blockstop reads up to {known}; update Blockstop to open it", known = crate::bundle::VERSION)]
    NewerBundle(u32),
    #[error("it is an exported conversation that cannot be read: {0}")]
    DamagedConversation(String),
    #[error("it is no demo: {0}")]
    NoDemo(String),
}
