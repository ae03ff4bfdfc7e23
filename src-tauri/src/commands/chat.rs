//! Conversations and their turns.

use blockstop_engine::conversation::Options;
use blockstop_engine::turn::{Command, Policy, Prompt};
use blockstop_engine::view::Patch;
use blockstop_engine::{AttemptId, ConversationId};
use tauri::command;

use super::{Answer, App};

/// With no `id`, the one that was open last. Returns its id, its watcher's serial and its draft.
#[command]
pub async fn open_conversation(app: App<'_>, id: Option<ConversationId>) -> Answer<(ConversationId, u32, String)> {
    let engine = app.engine().await?;
    let id = engine.select(id)?;
    Ok((id, app.watch(id).await?, engine.conversation(id)?.draft))
}

#[command]
pub async fn blank_conversation(app: App<'_>) -> Answer<ConversationId> {
    Ok(app.engine().await?.blank_conversation()?)
}

#[command]
pub async fn next_patch(app: App<'_>, serial: u32) -> Answer<Option<Patch>> {
    Ok(app.next_patch(serial).await?)
}

#[command]
pub async fn refresh(app: App<'_>) -> Answer<()> {
    Ok(app.engine().await?.refresh()?)
}

#[command]
pub async fn set_draft(app: App<'_>, id: ConversationId, draft: String) -> Answer<()> {
    Ok(app.engine().await?.set_draft(id, &draft)?)
}

#[command]
pub async fn set_options(app: App<'_>, id: ConversationId, options: Options) -> Answer<()> {
    Ok(app.engine().await?.set_options(id, &options)?)
}

#[command]
pub async fn send(app: App<'_>, id: ConversationId, prompt: Prompt) -> Answer<()> {
    Ok(app.engine().await?.send(id, &prompt, Policy::default()).await?)
}

#[command]
pub async fn steer(app: App<'_>, id: ConversationId, command: Command) -> Answer<()> {
    app.engine().await?.command(id, command);
    Ok(())
}

#[command]
pub async fn retry(app: App<'_>, id: ConversationId, attempt: Option<AttemptId>) -> Answer<()> {
    Ok(app.engine().await?.retry(id, attempt, Policy::default()).await?)
}

#[command]
pub async fn keep_text(app: App<'_>, id: ConversationId, attempt: AttemptId) -> Answer<()> {
    Ok(app.engine().await?.keep_text(id, attempt).await?)
}
