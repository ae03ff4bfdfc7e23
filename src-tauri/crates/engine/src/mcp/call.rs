//! One call to a server's tool. Dropping it cancels the call.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_wire::difference::first_difference;
use blockstop_wire::history::ToolResult;
use blockstop_wire::input::Input;
use blockstop_wire::media::Attachment;
use blockstop_wire::words::{count, excerpt, sentence};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientRequest, InputResponses, JsonObject,
    RequestId,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;

use super::causes::request_cause;
use super::runner::ServerRunner;
use super::running::{Asker, FORM_METHOD, OnNews, RunningCall};
use super::server::{MESSAGE_BYTES, McpServer, ServerState};
use super::structured::added_to;
use crate::error::Result;

/// However much progress it reports.
const LONGEST: Duration = Duration::from_secs(3600);
/// How often a call is sent, with the answers that its server asked for.
const MOST_ROUNDS: usize = 20;
/// Before a call is sent again to a server that asked nothing, and only wants to go on.
const ROUND_PAUSE: Duration = Duration::from_millis(250);

/// A request that has no answer yet. Dropping it cancels the request.
struct Pending<'a> {
    call: &'a RunningCall<'a>,
    peer: &'a Peer<RoleClient>,
    /// `None` once it has its answer.
    id: Option<RequestId>,
    reason: &'static str,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if let Some((id, runtime)) = self.id.take().zip(tokio::runtime::Handle::try_current().ok()) {
            let (peer, cancellation) =
                (self.peer.clone(), CancelledNotificationParam::new(Some(id), Some(self.reason.into())));
            runtime.spawn(async move { peer.notify_cancelled(cancellation).await });
            self.call.give_up();
        }
    }
}

/// Stores an image of a result under a name. `None` for anything else.
pub type KeepImage<'a> = &'a (dyn Fn(&str, Vec<u8>) -> Option<Attachment> + Sync);

/// An error says why a call that began gave no answer.
pub async fn call_server(
    runner: &Arc<ServerRunner>,
    tool: &str,
    input: &Input,
    keep_image: KeepImage<'_>,
    tell: OnNews,
) -> Result<ToolResult, String> {
    let server = &*runner.server;
    let name = &server.form.name;
    let not_run = |why: String| Ok(ToolResult::error(format!("{why} The call was not run.")));
    let arguments: JsonObject = input.json().read().unwrap_or_default();
    if let Some(place) = first_difference(input.json().text(), blockstop_wire::Json::of(&arguments).text()) {
        return not_run(format!(
            "The number at {} has more digits than can be passed on, and is never rounded. Send it as a string.",
            excerpt(&place, 100)
        ));
    }
    let mut params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
    let mut peer = match connect(runner).await {
        Ok(peer) => peer,
        Err(why) => return not_run(why),
    };
    let call = server.calls.begin(name, tell);
    for _ in 0..MOST_ROUNDS {
        let result = match send(server, &peer, &call, params.clone()).await {
            Ok(result) => result,
            Err(error) => return explain(runner, error).await,
        };
        if result["resultType"] != "input_required" {
            return Ok(read_result(&result, keep_image));
        }
        // From protocol 2026-07-28 on, a server asks by ending the request, which is sent again with the answers.
        params.request_state = result["requestState"].as_str().map(str::to_owned);
        params.input_responses = match ask(server, &call, &result["inputRequests"]).await {
            Ok(answers) => answers,
            Err(why) => return Err(format!("The server {name} asks for something that cannot be given: {why}.")),
        };
        peer = connect(runner).await?;
    }
    Err(format!("The server {name} asked for more {MOST_ROUNDS} times in a row, so the call was given up."))
}

async fn connect(runner: &Arc<ServerRunner>) -> Result<Peer<RoleClient>, String> {
    let connected = runner.connect(runner.patience_to_start()).await;
    connected.map_err(|state| format!("The server {} is not available. {}", runner.server.form.name, state.describe()))
}

async fn send(
    server: &McpServer,
    peer: &Peer<RoleClient>,
    call: &RunningCall<'_>,
    params: CallToolRequestParams,
) -> Result<Value, ServiceError> {
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
    // The time-out of `rmcp` cannot be paused while the user fills in a form.
    let handle = peer.send_cancellable_request(request, PeerRequestOptions::default()).await?;
    call.was_sent_as(handle.id.clone(), handle.progress_token.clone());
    let mut pending = Pending { call, peer, id: Some(handle.id.clone()), reason: "The user cancelled it." };
    let patience = Duration::from_secs(server.form.timeout_seconds.into());
    tokio::select! {
        biased;
        answer = handle.await_response() => {
            pending.id = None;
            Ok(serde_json::to_value(answer?).unwrap_or_default())
        }
        timeout = call.run_out(patience, LONGEST.max(patience)) => {
            pending.reason = "It timed out.";
            Err(ServiceError::Timeout { timeout })
        }
    }
}

/// Puts each form to the user in turn. `None` if there is none.
async fn ask(server: &McpServer, call: &RunningCall<'_>, requests: &Value) -> Result<Option<InputResponses>, String> {
    let requests: Vec<_> = requests.as_object().into_iter().flatten().collect();
    if let Some((_, other)) = requests.iter().find(|(_, request)| request["method"] != FORM_METHOD) {
        return Err(format!("{} is not supported", excerpt(&other["method"].to_string(), 80)));
    }
    if requests.is_empty() {
        tokio::time::sleep(ROUND_PAUSE).await;
        return Ok(None);
    }
    let mut answers = InputResponses::new();
    for (key, request) in requests {
        answers.insert(key.clone(), server.calls.ask(&server.form.name, Asker::Call(call), &request["params"]).await?);
    }
    Ok(Some(answers))
}

/// A refusal is a result. After any other failure, the outcome is unknown.
async fn explain(runner: &ServerRunner, error: ServiceError) -> Result<ToolResult, String> {
    let server = &*runner.server;
    let name = &server.form.name;
    match error {
        ServiceError::McpError(error) => {
            Ok(ToolResult::error(format!("The server {name} refused the call: {}", sentence(&error.message))))
        }
        ServiceError::Timeout { timeout } => Err(format!(
            "The server {name} timed out: it gave no answer for {}, so the call was cancelled.",
            count(timeout.as_secs() as usize, "second")
        )),
        ServiceError::ResponseTooLarge { .. } => Err(format!(
            "The answer of the server {name} is larger than the limit of {} MiB, and was not read.",
            MESSAGE_BYTES >> 20
        )),
        ServiceError::TransportClosed if server.form.is_http => Err(format!(
            "The answer of the server {name} broke off, or is larger than the limit of {} MiB.",
            MESSAGE_BYTES >> 20
        )),
        ServiceError::TransportClosed => {
            Err(format!("The server {name} exited during the call.{}", server.last_words()))
        }
        error => {
            let why = server
                .keychain
                .secrets
                .mask(format!("The connection to the server {name} failed: {}.", request_cause(&error)));
            runner.stop().await;
            server.set_state(ServerState::Failed(why.clone()));
            Err(why)
        }
    }
}

fn read_result(result: &Value, keep_image: KeepImage<'_>) -> ToolResult {
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return ToolResult::error("The server wants to answer later, as a task, and Blockstop does not support that.");
    }
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    let parts = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    for part in parts {
        let body = part.get("resource").unwrap_or(part);
        let name = body["uri"].as_str().map_or_else(|| format!("image {}", images.len() + 1), |uri| excerpt(uri, 200));
        let bytes = body["data"].as_str().or(body["blob"].as_str()).and_then(|data| BASE64_STANDARD.decode(data).ok());
        match (body["text"].as_str(), bytes.and_then(|bytes| keep_image(&name, bytes))) {
            (Some(text), _) => texts.push(text.to_owned()),
            (_, Some(image)) => images.push(image),
            _ if part["type"] == "resource_link" => texts.push(format!("[A link to the resource {name}]")),
            _ => texts.push(format!(
                "[Content of the type {} is left out.]",
                body["mimeType"].as_str().or(part["type"].as_str()).unwrap_or("unknown")
            )),
        }
    }
    let structured = result.get("structuredContent").filter(|content| !content.is_null());
    let added = structured.and_then(|structured| added_to(&texts.join("\n"), parts, structured));
    texts.extend(added.as_ref().map(Value::to_string));
    if texts.is_empty() && !images.is_empty() {
        texts.push(count(images.len(), "image"));
    }
    ToolResult { text: texts.join("\n"), is_error: result["isError"] == true, images }
}
