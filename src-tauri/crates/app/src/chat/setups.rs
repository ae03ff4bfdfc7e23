//! The saved set-ups, as a conversation offers them.

use blockstop_engine::Engine;
use blockstop_engine::error::Result;
use blockstop_engine::id::SetupId;
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_wire::words::excerpt;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct SetupRow {
    pub id: SetupId,
    pub name: String,
    /// What it sets, a line for each thing.
    pub summary: String,
    /// The conversation has just these options.
    pub in_use: bool,
}

pub fn setup_rows(engine: &Engine, in_use: &ChatOptions) -> Result<Vec<SetupRow>> {
    let rows = engine.setups.list()?.into_iter().map(|setup| {
        let summary = summary(&engine.connections.of(&setup.options)?.label(), &setup.options);
        Ok(SetupRow { id: setup.id, name: setup.name, summary, in_use: setup.options == *in_use })
    });
    rows.collect()
}

fn summary(connection: &str, options: &ChatOptions) -> String {
    let servers: Vec<_> = options.servers.iter().map(String::as_str).collect();
    let allowed = options.permissions.iter().filter(|(_, permission)| **permission == Permission::Allow);
    let allowed: Vec<_> = allowed.map(|(tool, _)| tool.as_str()).collect();
    let details = [
        ("System prompt", excerpt(&options.system, 80)),
        ("Temperature", options.temperature.map_or_default(|temperature| temperature.to_string())),
        ("Folder", options.folder.as_ref().map_or_default(|folder| folder.display().to_string())),
        ("Servers", servers.join(", ")),
        ("Runs without asking", allowed.join(", ")),
    ];
    let details = details.iter().filter(|(_, value)| !value.is_empty());
    details.fold(connection.to_owned(), |lines, (name, value)| format!("{lines}\n{name}: {value}"))
}
