//! The Test button: lists a server's models and sends what a new chat would, and keeps nothing of that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use blockstop_recording::failure::{ExchangeFailure, explain_failure};
use blockstop_recording::notice::{NoticeKind, describe_adaptation};
use blockstop_recording::recording::CloseReason;
use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::adapter::Adapter;
use blockstop_wire::history::Message;
use blockstop_wire::request::EncodedRequest;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::connections::Connections;
use crate::connections::destination::Destination;
use crate::connections::form::{ConnectionForm, KeyChange};
use crate::conversations::Conversations;
use crate::error::Result;
use crate::next_request::RequestEncoder;
use crate::run_exchange::{ExchangeRun, Observer, Silence, Timeouts};
use crate::tools::Tools;

const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ProbeResult {
    pub works: bool,
    pub message: String,
    pub models: Vec<String>,
}

pub struct Prober {
    secrets: Arc<Secrets>,
    connections: Arc<Connections>,
    conversations: Arc<Conversations>,
    tools: Arc<Tools>,
    requests: Arc<RequestEncoder>,
}

impl Prober {
    pub(crate) fn new(
        secrets: Arc<Secrets>,
        connections: Arc<Connections>,
        conversations: Arc<Conversations>,
        tools: Arc<Tools>,
        requests: Arc<RequestEncoder>,
    ) -> Self {
        Self { secrets, connections, conversations, tools, requests }
    }

    /// With no model in the form, it tries the first that the server lists.
    pub async fn probe(&self, form: ConnectionForm, key: KeyChange) -> Result<ProbeResult> {
        let unnamed = form.model.trim().is_empty();
        let form = form.with_any_model();
        let (mut destination, models) = self.connections.destination_of_form(&form, key).await?;
        if let Some(first) = models.first().filter(|_| unnamed) {
            destination.connection.model.clone_from(first);
        }
        let options = self.conversations.inherited_options()?;
        let tools = self.tools.specs(&options)?;
        let history = [Message::User { text: "Say OK.".into(), attachments: Vec::new() }];
        let (started, mut adapter) = (Instant::now(), Adapter::default());
        let failure = loop {
            let adaptations: Vec<_> = adapter.trying().cloned().collect();
            let request = self.requests.encode(&history, &options, &destination.connection, &tools, &adaptations)?;
            let failure = try_once(&destination, &request).await?;
            let rejection = failure.as_ref().and_then(|failure| failure.rejection.as_ref());
            if rejection.and_then(|rejection| adapter.adapt(rejection, &request, ())).is_none() {
                break failure
                    .filter(|failure| !matches!(failure.notice.kind, NoticeKind::TokenLimit | NoticeKind::Runaway));
            }
        };
        let changes: Vec<_> = adapter.trying().map(describe_adaptation).collect();
        let only = if changes.is_empty() { String::new() } else { format!(", but only {}", changes.join(" and ")) };
        let model = &destination.connection.model;
        let seconds = started.elapsed().as_secs_f64();
        let worked = format!("{model} answered in {seconds:.1} s{only}.");
        let message = self.secrets.mask(failure.as_ref().map_or(worked, |failure| failure.cause.clone()));
        Ok(ProbeResult { works: failure.is_none(), message, models })
    }
}

async fn try_once(destination: &Destination, request: &EncodedRequest) -> Result<Option<ExchangeFailure>> {
    let (exchange, arrivals) = destination.send(&request.path, &request.body, &[]).await;
    let (exchange, sent) = (Mutex::new(exchange), Instant::now());
    let run = ExchangeRun { exchange: &exchange, storage: None, sent, timeouts: Timeouts::default() };
    run.run(arrivals, &mut Deadline(sent + PATIENCE)).await?;
    Ok(explain_failure(&exchange.into_inner(), 1, destination.connection.provider()))
}

struct Deadline(Instant);

impl Observer for Deadline {
    async fn event(&mut self) -> Result<Option<CloseReason>> {
        tokio::time::sleep_until(self.0.into()).await;
        Ok(Some(CloseReason::Stalled { seconds: PATIENCE.as_secs(), pings: false }))
    }

    fn advanced(&mut self, _: Option<Silence>) {}
}
