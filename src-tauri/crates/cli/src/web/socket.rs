//! Requests and their answers, over one WebSocket for each tab. With plain HTTP, six tabs that wait for a patch would
//! use up all the connections that a browser allows.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, close_code};
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::response::Response;
use blockstop_app::error::{AppError, ErrorKind};
use blockstop_app::request::dispatch;
use blockstop_wire::Json;
use futures_util::FutureExt;
use serde::Deserialize;
use tokio::sync::mpsc;

use super::tabs::{Tab, TabQuery, Tabs};

/// Room for the largest pasted file, in base64.
const MESSAGE_BYTES: usize = 128 << 20;
/// A page cannot see pings, and takes a long silence for a lost connection.
const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
struct Envelope {
    id: u64,
    request: Json,
    /// The requests whose answers have arrived since the last message.
    #[serde(default)]
    received: Vec<u64>,
}

pub async fn upgrade(
    State(tabs): State<Arc<Tabs>>,
    Query(query): Query<TabQuery>,
    socket: WebSocketUpgrade,
) -> Response {
    let socket = socket.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES);
    socket.on_upgrade(move |socket| converse(tabs, query.client, socket))
}

async fn converse(tabs: Arc<Tabs>, id: String, mut socket: WebSocket) {
    let (outbox, mut answers) = mpsc::unbounded_channel();
    let own_outbox = outbox.downgrade();
    let tab = tabs.connect(&id, outbox);
    let resumed = tab.has_begun();
    tracing::info!(resumed, "a page connected");
    let mut heartbeat = tokio::time::interval_at(tokio::time::Instant::now() + HEARTBEAT, HEARTBEAT);
    let mut outgoing = Some(format!(r#"{{"resumed":{resumed}}}"#).into());
    loop {
        if let Some(text) = outgoing.take()
            && socket.send(Message::Text(text)).await.is_err()
        {
            break;
        }
        tokio::select! {
            answer = answers.recv() => match answer {
                Some(answer) => outgoing = Some(answer),
                None => break,
            },
            _ = heartbeat.tick() => outgoing = Some("{}".into()),
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => match serde_json::from_str(&text) {
                    Ok(envelope) => receive(&tab, envelope),
                    Err(_) => break,
                },
                Some(Ok(Message::Close(Some(close)))) if matches!(close.code, close_code::NORMAL | close_code::AWAY) => {
                    return tabs.close(&id);
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => break,
                Some(Ok(_)) => {}
            },
        }
    }
    tabs.disconnect(&tab, &own_outbox);
}

/// The request goes on whatever becomes of the socket.
fn receive(tab: &Arc<Tab>, Envelope { id, request, received }: Envelope) {
    if !tab.admit(id, &received) {
        return;
    }
    let tab = tab.clone();
    tokio::spawn(async move {
        let answer = match run(&tab, &request).await {
            Ok(response) => format!(r#"{{"id":{id},"ok":{}}}"#, response.text()),
            Err(error) => format!(r#"{{"id":{id},"error":{}}}"#, Json::of(&error).text()),
        };
        tab.answer(id, answer.into());
    });
}

async fn run(tab: &Tab, request: &Json) -> Result<Json, AppError> {
    let answered = AssertUnwindSafe(dispatch(&tab.client, request)).catch_unwind().await;
    answered.unwrap_or_else(|_| Err(AppError::new(ErrorKind::Invalid, "Blockstop failed while answering.")))
}
