//! Everything that the page can ask for. `ui/src/backend/api.ts` is the other side of this list.

use std::path::PathBuf;

use blockstop_engine::capture::{Capture, Captured, ImportOutcome, Material};
use blockstop_engine::connection::Probe;
use blockstop_engine::connection::settings::{ConnectionForm, KeyChange, KeyFacts, Settings};
use blockstop_engine::conversation::Options;
use blockstop_engine::turn::{Command, Policy, Prompt};
use blockstop_engine::untrusted::is_safe_link;
use blockstop_engine::view::{AttemptView, Entry, Page, PageRequest, Patch, Source};
use blockstop_engine::{AttemptId, CaptureId, ConnectionId, ConversationId};
use tauri::ipc::{Channel, Invoke, InvokeError};
use tauri::{State, WebviewWindow, command};
use tauri_plugin_dialog::DialogExt;

use crate::state::Shell;

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        open_conversation,
        blank_conversation,
        next_patch,
        refresh,
        set_draft,
        set_options,
        pick_folder,
        send,
        steer,
        retry,
        keep_text,
        inspect,
        page,
        source_text,
        settings,
        save_connection,
        key_facts,
        probe,
        delete_connection,
        pick_files,
        import,
        captures,
        captured,
        reply_of,
        delete_capture,
        open_link,
    ]
}

/// Reaches the page as its message.
struct Problem(String);

impl<E: std::error::Error> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl From<Problem> for InvokeError {
    fn from(problem: Problem) -> Self {
        problem.0.into()
    }
}

type Answer<T> = Result<T, Problem>;
type App<'a> = State<'a, Shell>;

/// With no `id`, the one that was open last. Returns its id, its watcher's serial and its draft.
#[command]
async fn open_conversation(app: App<'_>, id: Option<ConversationId>) -> Answer<(ConversationId, u32, String)> {
    let engine = app.engine().await?;
    let id = engine.select(id)?;
    Ok((id, app.watch(id).await?, engine.conversation(id)?.draft))
}

#[command]
async fn blank_conversation(app: App<'_>) -> Answer<ConversationId> {
    Ok(app.engine().await?.blank_conversation()?)
}

#[command]
async fn next_patch(app: App<'_>, serial: u32) -> Answer<Option<Patch>> {
    Ok(app.next_patch(serial).await?)
}

#[command]
async fn refresh(app: App<'_>) -> Answer<()> {
    Ok(app.engine().await?.refresh()?)
}

#[command]
async fn set_draft(app: App<'_>, id: ConversationId, draft: String) -> Answer<()> {
    Ok(app.engine().await?.set_draft(id, &draft)?)
}

#[command]
async fn set_options(app: App<'_>, id: ConversationId, options: Options) -> Answer<()> {
    Ok(app.engine().await?.set_options(id, &options)?)
}

#[command]
async fn pick_folder(window: WebviewWindow) -> Answer<Option<PathBuf>> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Pick the folder that the tools work in");
    let picked = tokio::task::spawn_blocking(|| dialog.blocking_pick_folder()).await?;
    Ok(picked.map(|folder| folder.into_path()).transpose()?)
}

#[command]
async fn send(app: App<'_>, id: ConversationId, prompt: Prompt) -> Answer<()> {
    Ok(app.engine().await?.send(id, &prompt, Policy::default()).await?)
}

#[command]
async fn steer(app: App<'_>, id: ConversationId, command: Command) -> Answer<()> {
    app.engine().await?.command(id, command);
    Ok(())
}

#[command]
async fn retry(app: App<'_>, id: ConversationId, attempt: Option<AttemptId>) -> Answer<()> {
    Ok(app.engine().await?.retry(id, attempt, Policy::default()).await?)
}

#[command]
async fn keep_text(app: App<'_>, id: ConversationId, attempt: AttemptId) -> Answer<()> {
    Ok(app.engine().await?.keep_text(id, attempt).await?)
}

#[command]
async fn inspect(app: App<'_>, attempt: AttemptId) -> Answer<AttemptView> {
    let engine = app.engine().await?;
    Ok(tokio::task::block_in_place(|| engine.inspect(attempt))?)
}

#[command]
async fn page(app: App<'_>, request: PageRequest) -> Answer<Page> {
    let engine = app.engine().await?;
    Ok(tokio::task::block_in_place(|| engine.page(&request))?)
}

#[command]
async fn source_text(app: App<'_>, source: Source) -> Answer<String> {
    Ok(app.engine().await?.source_text(source)?)
}

#[command]
async fn settings(app: App<'_>) -> Answer<Settings> {
    Ok(app.engine().await?.settings().await?)
}

#[command]
async fn save_connection(app: App<'_>, form: ConnectionForm, key: KeyChange) -> Answer<ConnectionId> {
    Ok(app.engine().await?.save_connection(form, key).await?)
}

#[command]
async fn key_facts(app: App<'_>, form: ConnectionForm) -> Answer<KeyFacts> {
    Ok(app.engine().await?.key_facts(&form)?)
}

#[command]
async fn probe(app: App<'_>, form: ConnectionForm, key: KeyChange) -> Answer<Probe> {
    Ok(app.engine().await?.probe(form, key).await?)
}

#[command]
async fn delete_connection(app: App<'_>, id: ConnectionId) -> Answer<()> {
    Ok(app.engine().await?.delete_connection(id).await?)
}

#[command]
async fn pick_files(window: WebviewWindow) -> Answer<Vec<PathBuf>> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Import saved responses");
    let picked = tokio::task::spawn_blocking(|| dialog.blocking_pick_files()).await?;
    Ok(picked.into_iter().flatten().map(|file| file.into_path()).collect::<Result<_, _>>()?)
}

#[command]
async fn import(app: App<'_>, material: Material, progress: Channel<f64>) -> Answer<ImportOutcome> {
    let engine = app.engine().await?;
    Ok(tokio::task::block_in_place(|| engine.import(material, &|share| drop(progress.send(share))))?)
}

#[command]
async fn captures(app: App<'_>) -> Answer<Vec<Capture>> {
    Ok(app.engine().await?.captures()?)
}

#[command]
async fn captured(app: App<'_>, id: CaptureId) -> Answer<Vec<Captured>> {
    Ok(app.engine().await?.captured(id)?)
}

#[command]
async fn reply_of(app: App<'_>, attempt: AttemptId) -> Answer<(String, Vec<Entry>)> {
    let engine = app.engine().await?;
    Ok(tokio::task::block_in_place(|| engine.reply_of(attempt))?)
}

#[command]
async fn delete_capture(app: App<'_>, id: CaptureId) -> Answer<()> {
    let engine = app.engine().await?;
    Ok(tokio::task::block_in_place(|| engine.delete_capture(id))?)
}

#[command]
async fn open_link(link: String) -> Answer<()> {
    if !is_safe_link(&link) {
        return Err(Problem("Only web and mail links are opened.".into()));
    }
    Ok(open::that_detached(link)?)
}
