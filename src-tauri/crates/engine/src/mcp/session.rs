//! One live connection to a server, from its start to its end.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use blockstop_recording::headers::Headers;
use http::{HeaderName, HeaderValue};
use rmcp::model::{
    ClientConfig, CustomRequest, CustomResult, ElicitRequestParams, ElicitResult, ElicitationCapability, ErrorCode,
    FormElicitationCapability, Implementation, ProgressNotificationParam, ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, InboundStreamOrigin, NotificationContext, RequestContext,
    RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{AuthClient, IntoTransport, StreamableHttpClientTransport};
use rmcp::{ClientCacheConfig, ClientHandler, ErrorData, Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use url::Url;

use super::causes::start_cause;
use super::oauth::signed_in;
use super::process;
use super::running::{Asker, FORM_METHOD, cancelled};
use super::server::{MESSAGE_BYTES, McpServer, ServerState};
use crate::error::{Result, chain};
use crate::net::client::HttpClients;
use crate::watchdog::Watchdog;

/// A first `npx` has to download its server.
const START_PATIENCE: Duration = Duration::from_secs(120);
/// After this much silence, `rmcp` takes a server for one of an earlier protocol.
const DISCOVERY_PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const STOP_PATIENCE: Duration = Duration::from_millis(500);
const LOG_LINE_BYTES: u64 = 4096;

type Service = RunningService<RoleClient, Handler>;

/// Dropping it ends the server.
pub struct Session {
    pub peer: Peer<RoleClient>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

#[derive(Clone)]
struct Handler {
    server: Weak<McpServer>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("Blockstop", env!("CARGO_PKG_VERSION"));
        info.capabilities.elicitation = Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        info
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let amount = match progress.total.filter(|total| *total > 0.0) {
            Some(total) => format!("{:.0}%", 100.0 * progress.progress / total),
            None => progress.progress.to_string(),
        };
        let said = progress.message.map(|message| format!(" {}", blockstop_wire::words::excerpt(&message, 40)));
        if let Some(server) = self.server.upgrade() {
            let text = amount + said.as_deref().unwrap_or_default();
            server.calls.report_progress(&server.form.name, &progress.progress_token, text);
        }
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let result = self.ask(&json!(params), context).await?;
        serde_json::from_value(result).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// A form whose schema `rmcp` cannot read arrives here.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<CustomResult, ErrorData> {
        if request.method != FORM_METHOD {
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None));
        }
        self.ask(&request.params.unwrap_or_default(), context).await.map(CustomResult)
    }

    async fn on_tool_list_changed(&self, context: NotificationContext<RoleClient>) {
        self.list_tools(&context.peer).await;
    }
}

impl Handler {
    /// Before protocol 2026-07-28, a server asks with a request of its own. Only HTTP shows which call that belongs to.
    async fn ask(&self, params: &Value, context: RequestContext<RoleClient>) -> Result<Value, ErrorData> {
        let Some(server) = self.server.upgrade() else { return Ok(cancelled()) };
        let asker = match context.extensions.get() {
            Some(InboundStreamOrigin::OutboundRequest(id)) => Asker::Request(id),
            _ => Asker::Unknown,
        };
        let asked = context.ct.run_until_cancelled(server.calls.ask(&server.form.name, asker, params)).await;
        asked
            .unwrap_or(Ok(cancelled()))
            .map_err(|why| ErrorData::invalid_params(format!("The client cannot show this form: {why}."), None))
    }

    async fn list_tools(&self, peer: &Peer<RoleClient>) {
        if let Some(server) = self.server.upgrade() {
            let _ = server.list_tools(peer).await;
        }
    }

    /// From protocol 2026-07-28 on, a server tells only those who have subscribed that its tools have changed.
    /// This never returns.
    async fn follow_tools(&self, peer: &Peer<RoleClient>) {
        let offers_changes = peer.peer_info().is_some_and(|info| {
            let tools = info.capabilities.tools.as_ref();
            !info.protocol_version.has_initialize() && tools.is_some_and(|tools| tools.list_changed == Some(true))
        });
        if offers_changes {
            let mut pause = FIRST_PAUSE;
            loop {
                match peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await {
                    Ok(mut subscription) => {
                        // They may have changed while nobody was subscribed.
                        self.list_tools(peer).await;
                        while let Ok(Some(_)) = subscription.next().await {
                            self.list_tools(peer).await;
                            pause = FIRST_PAUSE;
                        }
                    }
                    Err(ServiceError::McpError(_)) => pause = LONGEST_PAUSE,
                    Err(_) => {}
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
        std::future::pending().await
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Protocols {
    Either,
    Current,
    Earlier,
}

impl Session {
    /// A failure is the state that it leaves the server in.
    pub async fn open(server: &Arc<McpServer>, clients: &HttpClients) -> Result<Self, ServerState> {
        let handler = Handler { server: Arc::downgrade(server) };
        let open = async {
            let (url, values) = server.values().await.map_err(ServerState::Failed)?;
            let (service, watchdog) = match url {
                Some(url) => (over_http(server, clients, handler.clone(), &url, &values).await?, None),
                None => over_stdio(server, handler.clone(), &values)
                    .await
                    .map(|(service, watchdog)| (service, Some(watchdog)))?,
            };
            // The list is asked for only when it may have changed.
            service.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
            server.list_tools(service.peer()).await.map_err(ServerState::Failed)?;
            let (stop, stopped) = oneshot::channel();
            Ok(Self {
                peer: service.peer().clone(),
                stop,
                task: tokio::spawn(attend(service, watchdog, stopped, handler.clone())),
            })
        };
        let late = || {
            ServerState::Failed(format!("It did not answer within {} seconds of starting.", START_PATIENCE.as_secs()))
        };
        tokio::time::timeout(START_PATIENCE, open).await.map_err(|_| late())?
    }

    pub async fn close(self) {
        drop(self.stop);
        let _ = self.task.await;
    }
}

/// Notices when the server ends by itself, and ends it when asked to.
async fn attend(service: Service, watchdog: Option<Watchdog>, stopped: oneshot::Receiver<()>, handler: Handler) {
    let cancel = service.cancellation_token();
    let peer = service.peer().clone();
    let mut ended = std::pin::pin!(service.waiting());
    tokio::select! {
        _ = &mut ended => if let Some(server) = handler.server.upgrade() {
            server.set_state( ServerState::Failed("It has exited. The next call starts it again.".into()));
        },
        _ = handler.follow_tools(&peer) => {}
        _ = stopped => {
            cancel.cancel();
            let _ = tokio::time::timeout(STOP_PATIENCE, &mut ended).await;
        }
    }
    if let Some(watchdog) = watchdog {
        watchdog.end_group().await;
    }
}

async fn serve<E: std::error::Error + Send + Sync + 'static, A>(
    handler: Handler,
    transport: impl IntoTransport<RoleClient, E, A>,
    protocols: Protocols,
) -> Result<Service, Box<ClientInitializeError>> {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let mode = match protocols {
        Protocols::Either => {
            ClientLifecycleMode::Auto { preferred_versions, legacy_version: Some(ProtocolVersion::V_2025_11_25) }
        }
        Protocols::Current => ClientLifecycleMode::Discover { preferred_versions },
        Protocols::Earlier => ClientLifecycleMode::Initialize,
    };
    serve_client_with_lifecycle(handler, transport, mode).await.map_err(Box::new)
}

async fn over_stdio(
    server: &Arc<McpServer>,
    handler: Handler,
    values: &Headers,
) -> Result<(Service, Watchdog), ServerState> {
    let (mut protocols, began) = (Protocols::Either, Instant::now());
    loop {
        server.clear_log();
        let (process, stderr, watchdog) = process::spawn(&server.form, values).await.map_err(ServerState::Failed)?;
        let drained = stderr.map(|stderr| tokio::spawn(drain(stderr, handler.clone())));
        let error = match serve(handler.clone(), process, protocols).await {
            Ok(service) => return Ok((service, watchdog)),
            Err(error) => error,
        };
        watchdog.end_group().await;
        protocols = match protocols {
            // It may only have been slow, and then refused to be greeted as an old one.
            Protocols::Either if began.elapsed() >= DISCOVERY_PATIENCE => Protocols::Current,
            // Some older servers exit at a first request that is not `initialize`.
            Protocols::Either | Protocols::Current => Protocols::Earlier,
            Protocols::Earlier => {
                let _ = tokio::time::timeout(STOP_PATIENCE, futures_util::future::OptionFuture::from(drained)).await;
                return Err(ServerState::Failed(format!(
                    "It did not start ({}).{}",
                    start_cause(&error),
                    server.last_words()
                )));
            }
        };
    }
}

/// A server blocks once nobody reads its stderr.
async fn drain(stderr: ChildStderr, handler: Handler) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while (&mut stderr).take(LOG_LINE_BYTES).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        if let Some(server) = handler.server.upgrade() {
            server.note(String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
        }
        line.clear();
    }
}

/// The keychain is asked for tokens only once the server has asked for them.
async fn over_http(
    server: &McpServer,
    clients: &HttpClients,
    handler: Handler,
    url: &Url,
    values: &Headers,
) -> Result<Service, ServerState> {
    let failed = |cause: String| ServerState::Failed(format!("It could not be reached: {cause}."));
    let header =
        |(name, value): &(String, String)| Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?));
    let headers = values
        .iter()
        .map(header)
        .collect::<Option<_>>()
        .ok_or(ServerState::Failed("One of its headers cannot be sent.".into()))?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers)
        .max_sse_event_size(MESSAGE_BYTES)
        .max_json_response_size(MESSAGE_BYTES);
    let client = clients.to(url).map_err(|error| failed(chain(&error)))?;
    let judge = |error: Box<ClientInitializeError>| match error.is_authorization_required() {
        true => ServerState::SignedOut { challenge: error.auth_challenge().map(str::to_owned) },
        false => failed(start_cause(&error)),
    };
    match serve(
        handler.clone(),
        StreamableHttpClientTransport::with_client(client.clone(), config.clone()),
        Protocols::Either,
    )
    .await
    .map_err(judge)
    {
        Err(ServerState::SignedOut { .. })
            if values.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")) =>
        {
            Err(ServerState::Failed("It refused its Authorization header. Check the value.".into()))
        }
        Err(ServerState::SignedOut { .. }) if let Some(manager) = signed_in(&server.keychain, url).await => serve(
            handler,
            StreamableHttpClientTransport::with_client(AuthClient::new(client, manager), config),
            Protocols::Either,
        )
        .await
        .map_err(judge),
        served => served,
    }
}
