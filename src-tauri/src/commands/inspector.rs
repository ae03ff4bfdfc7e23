//! Views of one attempt.

use blockstop_engine::AttemptId;
use blockstop_engine::view::{
    Link, Look, Lookup, Node, Page, PageRequest, Pick, Sight, Source, Timeline, TrailStep, Until,
};
use tauri::command;

use super::{Answer, App, blocking};

#[command]
pub async fn look(app: App<'_>, look: Look) -> Answer<Sight> {
    blocking(app, |engine| engine.look(look)).await
}

#[command]
pub async fn timeline(app: App<'_>, attempt: AttemptId, columns: u32) -> Answer<Timeline> {
    blocking(app, |engine| engine.timeline(attempt, columns)).await
}

#[command]
pub async fn page(app: App<'_>, request: PageRequest) -> Answer<Page> {
    blocking(app, |engine| engine.page(&request)).await
}

#[command]
pub async fn source_text(app: App<'_>, source: Source, until: Until) -> Answer<String> {
    blocking(app, |engine| engine.source_text(source, until)).await
}

#[command]
pub async fn node(app: App<'_>, source: Source, until: Until, lookup: Lookup) -> Answer<Option<Node>> {
    blocking(app, |engine| engine.node(source, until, &lookup)).await
}

#[command]
pub async fn value_text(app: App<'_>, source: Source, until: Until, at: usize) -> Answer<String> {
    blocking(app, |engine| engine.value_text(source, until, at)).await
}

#[command]
pub async fn link(app: App<'_>, attempt: AttemptId, until: Until, pick: Pick) -> Answer<Link> {
    blocking(app, |engine| engine.link(attempt, until, pick)).await
}

#[command]
pub async fn trail(app: App<'_>, attempt: AttemptId, block: usize) -> Answer<Vec<TrailStep>> {
    blocking(app, |engine| engine.trail(attempt, block)).await
}

#[command]
pub async fn curl(app: App<'_>, attempt: AttemptId) -> Answer<String> {
    blocking(app, |engine| engine.curl(attempt)).await
}
