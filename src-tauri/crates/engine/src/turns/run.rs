//! The loop of exchanges in one turn, and what each ending does to history.

use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::clock::now;
use blockstop_recording::exchange::SharedExchange;
use blockstop_recording::failure::{ExchangeFailure, explain_failure};
use blockstop_recording::id::ExchangeId;
use blockstop_recording::notice::Notice;
use blockstop_recording::recording::CloseReason;
use blockstop_wire::adapter::Adapter;
use blockstop_wire::event::StopKind;
use blockstop_wire::history::{Message, Origin};
use blockstop_wire::request::EncodedRequest;
use tokio::sync::mpsc;

use super::calls::CallRunner;
use super::handle::{Phase, TurnCommand, TurnHandle};
use super::input::TurnOptions;
use crate::changes::Changes;
use crate::connections::destination::Destination;
use crate::error::Result;
use crate::exchanges::Exchanges;
use crate::id::ConversationId;
use crate::net::faults::FaultInjector;
use crate::net::retry::retry_delay;
use crate::next_request::RequestEncoder;
use crate::run_exchange::{ExchangeRun, Observer, Silence};
use crate::saved::options::ChatOptions;
use crate::store::Store;
use crate::store::exchanges::Settlement;
use crate::tools::Tools;

const MOST_ROUNDS: usize = 50;
/// How often in a row the model may try again after a call that could not be run.
const MOST_SECOND_TRIES: usize = 3;

pub struct Turn {
    pub store: Arc<Store>,
    pub changes: Changes,
    pub exchanges: Arc<Exchanges>,
    pub requests: Arc<RequestEncoder>,
    pub tools: Arc<Tools>,
    pub injector: FaultInjector,
    pub id: ConversationId,
    pub options: ChatOptions,
    pub destination: Destination,
    pub turn_options: TurnOptions,
    pub handle: Arc<TurnHandle>,
    pub inbox: mpsc::UnboundedReceiver<TurnCommand>,
}

#[derive(Default)]
struct TurnCounts {
    retries: u32,
    rounds: usize,
    malformed_rounds: usize,
    adapter: Adapter<ExchangeId>,
}

enum Next {
    Send,
    Wait(Duration),
    End,
}

impl Turn {
    /// An error means that the store failed. The turn then stays marked as open, for recovery.
    pub async fn run(mut self) -> Result<()> {
        if !self.gather_tools().await? {
            return self.store.conversations.end_turn(self.id);
        }
        let mut counts = TurnCounts::default();
        loop {
            match self.exchange(&mut counts).await? {
                Next::Send => {}
                Next::Wait(delay) if self.count_down(delay, counts.retries).await => {}
                Next::Wait(_) | Next::End => return self.store.conversations.end_turn(self.id),
            }
        }
    }

    /// Returns whether to go on.
    async fn gather_tools(&mut self) -> Result<bool> {
        if !self.options.servers.is_empty() {
            self.set_phase(Phase::Starting);
            // A task of its own, so that Stop leaves the servers starting for the next turn.
            let (tools, options) = (self.tools.clone(), self.options.clone());
            let started = tokio::spawn(async move { tools.start_servers(&options).await });
            if !self.wait_for(started).await {
                return Ok(false);
            }
        }
        self.handle.toolbox.fill(self.tools.offered(&self.options)?);
        Ok(true)
    }

    fn set_phase(&self, phase: Phase) {
        self.handle.state.lock().phase = phase;
        self.changes.wake();
    }

    async fn exchange(&mut self, counts: &mut TurnCounts) -> Result<Next> {
        let connection = self.destination.connection.clone();
        let tools = self.handle.toolbox.specs();
        let request = self.requests.next(self.id, &self.options, &connection, &tools, counts.adapter.trying())?;
        let (exchange, arrivals) = self.destination.send(&request.path, &request.body, &[]).await;
        let exchange = self.store.exchanges.begin(self.id, &connection, exchange, &request)?;
        let id = exchange.id;
        let number = exchange.number.unwrap_or_default();
        let _live = self.exchanges.go_live(exchange.clone());
        self.handle.state.lock().exchange = Some(exchange.clone());
        self.set_phase(Phase::Streaming { silence: None });
        let toolbox = self.handle.toolbox.clone();
        let mut calls = CallRunner::new(self.store.clone(), self.changes.clone(), self.id, toolbox, exchange.clone());
        let recordings = self.store.recordings.clone();
        let arrivals = self.injector.apply(arrivals);
        let storage = Some((&recordings, id));
        let run = ExchangeRun { exchange: &exchange, storage, sent: calls.sent, timeouts: self.turn_options.timeouts };
        run.run(arrivals, &mut Steering { turn: self, calls: &mut calls }).await?;

        let failure = explain_failure(&exchange.lock(), number, connection.provider());
        if failure.is_none() || !exchange.lock().reply().blocks.is_empty() {
            self.keep_lessons(&mut counts.adapter)?;
        }
        let next = match failure {
            None => self.commit(&exchange, calls, request, counts).await?,
            Some(failure) => self.fail(&exchange, calls, &request, failure, counts)?,
        };
        self.exchanges.keep_recent(exchange);
        self.handle.state.lock().exchange = None;
        self.changes.wake();
        Ok(next)
    }

    /// The server has taken the request, so what was changed for it holds from now on.
    fn keep_lessons(&self, adapter: &mut Adapter<ExchangeId>) -> Result<()> {
        let lessons = adapter.accept();
        if lessons.is_empty() {
            return Ok(());
        }
        let mut learned = self.store.conversations.get(self.id)?.learned.about(&self.destination.connection);
        learned.lessons.extend(lessons);
        self.store.conversations.set_learned(self.id, &learned)
    }

    /// The reply is whole: it enters history, and only then may its calls change anything.
    async fn commit(
        &mut self,
        exchange: &SharedExchange,
        mut calls: CallRunner,
        request: EncodedRequest,
        counts: &mut TurnCounts,
    ) -> Result<Next> {
        calls.review();
        let id = exchange.id;
        let (paused, stopped) = {
            let exchange = exchange.lock();
            let paused = exchange.reply().stop_kind() == Some(StopKind::Paused);
            (paused, exchange.recording.close == Some(CloseReason::Stopped))
        };
        if paused || stopped {
            calls.abandon();
        }
        // A server may answer in a dialect other than the one it was asked in.
        let dialect = exchange.lock().pipeline.dialect().map_or(request.origin.dialect, Into::into);
        let reply = Message::whole(exchange.lock().reply(), Origin { dialect, ..request.origin });
        let has_calls = reply.client_calls().next().is_some();
        let notice = Notice::call_as_text(exchange.number.unwrap_or_default(), exchange.lock().reply());
        let settlement = Settlement { reply: Some(reply), notice: notice.as_ref() };
        self.store.exchanges.settle(self.id, id, &exchange.lock(), settlement)?;
        if !has_calls && !paused {
            return Ok(Next::End);
        }
        self.set_phase(Phase::Calling);
        let interruption = calls.finish(&mut self.inbox).await?;

        let malformed =
            exchange.lock().runs.values().any(|run| run.outcome().is_some_and(|outcome| outcome.is_malformed()));
        *counts = TurnCounts {
            rounds: counts.rounds + 1,
            malformed_rounds: if malformed { counts.malformed_rounds + 1 } else { 0 },
            ..TurnCounts::default()
        };
        let halt = if interruption == Some(TurnCommand::Quit) {
            Notice::interrupted()
        } else if stopped || interruption.is_some() {
            Notice::halted(
                "The turn was stopped",
                "The reply is saved, and each call that had not run was answered as such.",
            )
        } else if counts.malformed_rounds > MOST_SECOND_TRIES {
            let detail = format!(
                "The model was told what was wrong and tried again {MOST_SECOND_TRIES} times. None of those calls was run."
            );
            Notice::halted("The model keeps writing calls that cannot be run", &detail)
        } else if counts.rounds >= MOST_ROUNDS {
            Notice::halted(
                &format!("This turn has taken {MOST_ROUNDS} rounds"),
                "Everything so far is saved. It goes on only if you say so.",
            )
        } else {
            return Ok(Next::Send);
        };
        self.store.exchanges.set_notice(id, &halt)?;
        Ok(Next::End)
    }

    /// The reply is void: history gets nothing of it, or its plain text alone.
    fn fail(
        &self,
        exchange: &SharedExchange,
        mut calls: CallRunner,
        request: &EncodedRequest,
        failure: ExchangeFailure,
        counts: &mut TurnCounts,
    ) -> Result<Next> {
        calls.abandon();
        let id = exchange.id;
        let number = exchange.number.unwrap_or_default();
        let exchange = exchange.lock();
        let store = &self.store;
        let connection = &self.destination.connection;
        let adapted = failure.rejection.as_ref().and_then(|rejection| {
            let adaptation = counts.adapter.adapt(rejection, request, id)?;
            Some(Notice::adapted(number, connection.service(), rejection, adaptation))
        });
        let is_adapted = adapted.is_some();
        let retryable = failure.retryable;
        let notice = adapted.unwrap_or(failure.notice);
        let reply = Message::text_only(exchange.reply(), connection.dialect).filter(|_| notice.kind.keeps_text());
        store.exchanges.settle(self.id, id, &exchange, Settlement { reply, notice: Some(&notice) })?;
        tracing::info!(conversation = self.id.0, kind = ?notice.kind, retryable, retries = counts.retries, "no whole reply");
        Ok(if is_adapted {
            Next::Send
        } else if retryable && counts.retries < self.turn_options.retries {
            counts.retries += 1;
            Next::Wait(retry_delay(exchange.recording.head.as_ref(), counts.retries - 1))
        } else {
            Next::End
        })
    }

    /// Returns whether to go on.
    async fn count_down(&mut self, delay: Duration, retry: u32) -> bool {
        let until = now().saturating_add(i64::try_from(delay.as_millis()).unwrap_or(i64::MAX));
        self.set_phase(Phase::Waiting { until, retry, of: self.turn_options.retries });
        self.wait_for(tokio::time::sleep(delay)).await
    }

    /// Returns whether to go on.
    async fn wait_for(&mut self, work: impl Future) -> bool {
        let ended = async {
            loop {
                match self.inbox.recv().await {
                    Some(TurnCommand::RetryNow) => return true,
                    Some(TurnCommand::Stop | TurnCommand::Quit | TurnCommand::Cut) | None => return false,
                    Some(TurnCommand::Decide { .. } | TurnCommand::Reconsider) => {}
                }
            }
        };
        tokio::select! {
            go_on = ended => go_on,
            _ = work => true,
        }
    }
}

/// While a reply streams, it takes the user's commands and runs the tools that only read.
struct Steering<'a> {
    turn: &'a mut Turn,
    calls: &'a mut CallRunner,
}

impl Observer for Steering<'_> {
    async fn event(&mut self) -> Result<Option<CloseReason>> {
        let command = tokio::select! {
            biased;
            command = self.turn.inbox.recv() => command,
            () = self.calls.collect() => return Ok(None),
        };
        match command {
            Some(TurnCommand::Stop) => Ok(Some(CloseReason::Stopped)),
            Some(TurnCommand::Cut) => Ok(Some(CloseReason::Cut)),
            Some(TurnCommand::Quit) | None => Ok(Some(CloseReason::Interrupted)),
            Some(command) => self.calls.decide(command).map(|()| None),
        }
    }

    fn advanced(&mut self, silence: Option<Silence>) {
        self.calls.start_reading();
        self.turn.set_phase(Phase::Streaming { silence });
    }
}
