//! A chat's exchanges, which the SQL calls attempts, and the journal of their calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use blockstop_recording::branch::StoredExchange;
use blockstop_recording::call_run::CallRun;
use blockstop_recording::cost::{PriceBasis, priced_model};
use blockstop_recording::exchange::{CheckedRequest, Exchange, SharedExchange};
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::notice::Notice;
use blockstop_recording::tool_use::ToolUse;
use blockstop_wire::event::Usage;
use blockstop_wire::history::Message;
use blockstop_wire::read_request::{read_request, read_request_info};
use blockstop_wire::request::EncodedRequest;
use rusqlite::{Params, Transaction, params};
use serde::{Deserialize, Serialize};

use super::database::{Database, parsed, unmasked};
use super::messages::MessageStore;
use super::recordings::RecordingStore;
use super::request_bodies::RequestBodyStore;
use super::tool_use::tool_use_around;
use crate::error::Result;
use crate::id::ConversationId;
use crate::saved::connection::Connection;

/// What an exchange leaves behind.
pub struct Settlement<'a> {
    pub reply: Option<Message>,
    pub notice: Option<&'a Notice>,
}

/// The `usage` column.
#[derive(Serialize, Deserialize)]
struct StoredUsage {
    #[serde(flatten)]
    counts: Usage,
    /// The one that answered. Where it is not known, the one that was asked for is priced.
    model: Option<String>,
}

#[derive(Clone)]
pub struct ExchangeStore {
    pub(super) database: Arc<Database>,
    pub(super) messages: MessageStore,
    pub(super) recordings: RecordingStore,
    pub(super) request_bodies: RequestBodyStore,
}

impl ExchangeStore {
    pub fn begin(
        &self,
        id: ConversationId,
        connection: &Connection,
        exchange: Exchange,
        request: &EncodedRequest,
    ) -> Result<SharedExchange> {
        let body = self.request_bodies.prepare(&request.body)?;
        let (stored, number) = self.database.write_lightly(|db| {
            let recording = self.recordings.add(db, &exchange.recording, &body)?;
            let sql = "INSERT INTO attempts (id, conversation, number, parent, connection, left_out)
                       SELECT ?1, id, (SELECT coalesce(max(number), 0) + 1 FROM attempts WHERE conversation = ?2), head, ?3, ?4
                       FROM conversations WHERE id = ?2 RETURNING number";
            let values = params![recording.row(), id, unmasked(connection), self.database.json(&request.left_out)];
            Ok((recording, db.query_row(sql, values, |row| row.get::<_, u32>(0))? as usize))
        })?;
        self.database.changes.announce();
        Ok(SharedExchange::new(stored, Some(number), exchange))
    }

    /// Ends an exchange in one transaction: its reply, the results that it has so far, and its journal.
    pub fn settle(
        &self,
        id: ConversationId,
        exchange_id: ExchangeId,
        exchange: &Exchange,
        settlement: Settlement,
    ) -> Result<()> {
        self.database.write(|db| {
            let usage =
                self.database.json(&StoredUsage { counts: exchange.reply().usage, model: priced_model(exchange) });
            let notice = settlement.notice.map(|notice| self.database.json(notice));
            db.execute(
                "UPDATE attempts SET usage = ?, notice = ? WHERE id = ?",
                params![usage, notice, exchange_id.row()],
            )?;
            db.execute(
                "UPDATE recordings SET close = ? WHERE id = ?",
                params![self.database.json(&exchange.recording.close), exchange_id.row()],
            )?;
            exchange.runs.iter().try_for_each(|(block, run)| self.put_run(db, exchange_id, *block, run))?;
            let Some(reply) = &settlement.reply else { return Ok(()) };
            self.messages.append(db, id, reply, Some(exchange_id))?;
            let mut runs = reply.client_calls().filter_map(|block| Some((block, exchange.runs.get(&block)?)));
            runs.try_for_each(|(block, run)| self.append_result(db, id, exchange_id, block, run))
        })
    }

    /// Journals calls of a committed reply. Each that has its result gets it in history too.
    pub fn journal(&self, id: ConversationId, exchange: ExchangeId, runs: &[(usize, &CallRun)]) -> Result<()> {
        self.database.write(|db| {
            runs.iter().try_for_each(|(block, run)| {
                self.put_run(db, exchange, *block, run)?;
                self.append_result(db, id, exchange, *block, run)
            })
        })
    }

    pub fn set_notice(&self, exchange: ExchangeId, notice: &Notice) -> Result<()> {
        self.database.write(|db| {
            db.execute(
                "UPDATE attempts SET notice = ? WHERE id = ?",
                params![self.database.json(notice), exchange.row()],
            )
            .map(drop)
        })
    }

    pub fn keep_reply(&self, id: ConversationId, exchange: ExchangeId, reply: &Message) -> Result<()> {
        self.database.write(|db| self.messages.append(db, id, reply, Some(exchange)).map(drop))
    }

    /// Those that were sent after these messages, from all branches, oldest first.
    pub fn after(&self, messages: &[MessageId]) -> Result<Vec<StoredExchange>> {
        self.exchanges_where("parent IN (SELECT value FROM json_each(?)) ORDER BY id", [self.database.json(&messages)])
    }

    pub fn latest(&self, id: ConversationId) -> Result<Option<StoredExchange>> {
        Ok(self.exchanges_where("conversation = ? ORDER BY number DESC LIMIT 1", [id])?.pop())
    }

    pub fn connection_of(&self, id: ExchangeId) -> Result<Connection> {
        self.database.row("request", "SELECT connection FROM attempts WHERE id = ?", [id.row()], |row| parsed(row, 0))
    }

    /// Those that have ended, on all branches, from the one after `number` on.
    pub fn settled_after(&self, id: ConversationId, number: usize) -> Result<Vec<StoredExchange>> {
        let condition = "conversation = ? AND number > ? AND usage NOT NULL ORDER BY number";
        self.exchanges_where(condition, params![id, number as i64])
    }

    pub fn tool_use_around(&self, id: ExchangeId) -> Result<ToolUse> {
        tool_use_around(&self.database, id)
    }

    fn exchanges_where(&self, condition: &'static str, values: impl Params) -> Result<Vec<StoredExchange>> {
        let columns = "id, number, parent, connection, usage, notice, left_out, started_at";
        let sql = format!("SELECT {columns} FROM attempts JOIN recordings USING (id) WHERE {condition}");
        self.database.rows(&sql, values, |row| {
            let (connection, usage): (Connection, Option<StoredUsage>) = (parsed(row, 3)?, parsed(row, 4)?);
            let basis = PriceBasis {
                model: usage.as_ref().and_then(|usage| usage.model.as_ref()).unwrap_or(&connection.model),
                url: connection.base_url.as_str(),
                dialect: Some(connection.dialect),
                started_at: row.get(7)?,
            };
            Ok(StoredExchange {
                id: parsed(row, 0)?,
                number: row.get::<_, u32>(1)? as usize,
                parent: parsed(row, 2)?,
                service: connection.service().to_owned(),
                model: basis.model.to_owned(),
                usage: usage.as_ref().map(|usage| usage.counts),
                cost: usage.as_ref().and_then(|usage| basis.estimate(&usage.counts)),
                notice: parsed(row, 5)?,
                left_out: parsed(row, 6)?,
            })
        })
    }

    /// Decodes a stored exchange, or a capture's recording, again.
    pub fn load(&self, id: ExchangeId) -> Result<SharedExchange> {
        let number = self.number_of(id)?;
        Ok(SharedExchange::new(id, number, self.decode_numbered(id, number)?))
    }

    fn number_of(&self, id: ExchangeId) -> Result<Option<usize>> {
        let sql = "SELECT number FROM attempts WHERE id = ?";
        Ok(self.database.rows(sql, [id.row()], |row| Ok(row.get::<_, u32>(0)? as usize))?.pop())
    }

    pub fn decode(&self, id: ExchangeId) -> Result<Exchange> {
        self.decode_numbered(id, self.number_of(id)?)
    }

    fn decode_numbered(&self, id: ExchangeId, number: Option<usize>) -> Result<Exchange> {
        let recording = self.recordings.get(id)?;
        let (path, body) = (recording.sent.path(), self.request_bodies.get(id)?);
        // A chat's own requests are built to their API's rules. Only another program's are checked.
        let CheckedRequest { info: request, check } = match number {
            Some(_) => CheckedRequest { info: read_request_info(&path, &body), check: None },
            None => CheckedRequest::of(read_request(&path, &body)),
        };
        Ok(Exchange::new(recording, request, self.runs_of(id)?).checked(check))
    }

    pub fn runs_of(&self, id: ExchangeId) -> Result<BTreeMap<usize, CallRun>> {
        let sql = "SELECT block, run FROM runs WHERE attempt = ?";
        Ok(self
            .database
            .rows(sql, [id.row()], |row| Ok((row.get::<_, u32>(0)? as usize, parsed(row, 1)?)))?
            .into_iter()
            .collect())
    }

    pub(super) fn put_run(
        &self,
        db: &Transaction,
        exchange: ExchangeId,
        block: usize,
        run: &CallRun,
    ) -> rusqlite::Result<()> {
        db.prepare_cached("REPLACE INTO runs VALUES (?, ?, ?)")?
            .execute(params![exchange.row(), block as u32, self.database.json(run)])
            .map(drop)
    }

    fn append_result(
        &self,
        db: &Transaction,
        id: ConversationId,
        exchange: ExchangeId,
        block: usize,
        run: &CallRun,
    ) -> rusqlite::Result<()> {
        let Some(result) = run.result() else { return Ok(()) };
        self.messages.append(db, id, &Message::Result { block, result: result.clone() }, Some(exchange)).map(drop)
    }
}
