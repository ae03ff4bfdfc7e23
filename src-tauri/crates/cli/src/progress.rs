//! Draws a running turn on the terminal, and asks its questions there.
//!
//! A terminal gets text as it arrives. A pipe or a file gets it once it is in history, so that the
//! text of an exchange that fails is never mistaken for the answer.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use blockstop_app::chat::watcher::{Patch, Watcher};
use blockstop_engine::Engine;
use blockstop_engine::id::ConversationId;
use blockstop_engine::turns::handle::{Decision, Phase, TurnCommand};
use blockstop_recording::call_run::Wants;
use blockstop_recording::clock::now;
use blockstop_recording::form::FormAnswer;
use blockstop_recording::untrusted::printable;
use blockstop_view::call_card::CallCard;
use blockstop_view::status::Tone;
use blockstop_view::transcript::edits::TextFormat;
use blockstop_view::transcript::entry::{Entry, EntryItem};
use blockstop_wire::words::quote;
use tokio::task::JoinHandle;

use crate::exit::{Exit, Outcome};
use crate::questions;
use crate::terminal::{interrupted, tell};

pub struct TurnPrinter<'a> {
    engine: &'a Arc<Engine>,
    id: ConversationId,
    to_terminal: bool,
    /// How much of each text has been printed.
    printed: HashMap<String, usize>,
    /// The calls, notices and blocks that have had their line.
    told: HashSet<String>,
    mid_line: bool,
    phase: Phase,
    /// The serials of the questions that have been put.
    asked: HashSet<u32>,
    open: Option<OpenQuestion>,
}

/// The one that has the terminal.
struct OpenQuestion {
    serial: u32,
    task: JoinHandle<()>,
}

impl<'a> TurnPrinter<'a> {
    pub async fn follow(engine: &'a Arc<Engine>, id: ConversationId) -> Outcome {
        let to_terminal = io::stdout().is_terminal();
        let mut progress = Self {
            engine,
            id,
            to_terminal,
            printed: Default::default(),
            told: Default::default(),
            mid_line: false,
            phase: Phase::Idle,
            asked: Default::default(),
            open: None,
        };
        let mut watcher = Watcher::new(engine, id).formatted_as(TextFormat::Plain);
        let interrupted = interrupted()?;
        let mut interrupt = std::pin::pin!(async {
            interrupted.await;
            engine.turns.command(id, TurnCommand::Stop);
            std::future::pending::<()>().await;
        });
        let mut first = true;
        loop {
            let patch = tokio::select! {
                patch = watcher.next() => patch?,
                () = &mut interrupt => continue,
            };
            if let Some(head) = patch.header.as_ref().filter(|_| std::mem::take(&mut first)) {
                let route = head.routes.iter().find(|route| route.chosen).map_or("", |route| &route.label);
                tell(&format!("Conversation {id} · {route}"));
            }
            let entries = watcher.entries();
            let turn =
                &entries[entries.iter().rposition(|entry| matches!(entry.item, EntryItem::User { .. })).unwrap_or(0)..];
            progress.draw(turn, &patch)?;
            if matches!(patch.phase, Phase::Idle | Phase::Elsewhere) {
                progress.end_line()?;
                if let Some(problem) = &patch.problem {
                    tell(&format!("blockstop: {problem}"));
                }
                let halted = matches!(turn.last(), Some(Entry { item: EntryItem::Notice(card), .. }) if !card.actions.is_empty());
                return Ok(if halted || patch.problem.is_some() { Exit::Failed } else { Exit::Well });
            }
            // Drawing at every event would slow a fast stream down.
            let _ = tokio::time::timeout(Duration::from_millis(15), engine.turns.idle(id)).await;
        }
    }

    fn draw(&mut self, turn: &[Entry], patch: &Patch) -> io::Result<()> {
        let mut waiting = Vec::new();
        for Entry { key, exchange, item, .. } in turn {
            let may_be_void = *exchange == patch.live && patch.phase != Phase::Calling;
            let line = match item {
                EntryItem::Text { text, .. } if self.to_terminal || !may_be_void => {
                    self.print(key, text)?;
                    continue;
                }
                EntryItem::Call(call) if let Some(serial) = question_serial(call) => {
                    waiting.push((serial, call));
                    continue;
                }
                _ if self.told.contains(key) => continue,
                EntryItem::Call(call) if call.status.tone != Tone::Live => {
                    let mark = if call.status.tone == Tone::Good { '✓' } else { '·' };
                    format!("{mark} {} {} ({})", call.name, call.glimpse, call.status.text)
                }
                EntryItem::Call(call)
                    if call.running && call.has_progress && self.told.insert(format!("{key} {}", call.status.text)) =>
                {
                    self.say(&format!("· {} {}", call.name, call.status.text))?;
                    continue;
                }
                EntryItem::Opaque { label, .. } => format!("· {label}"),
                EntryItem::Notice(card) => format!("{}. {}", card.title, card.detail),
                _ => continue,
            };
            self.told.insert(key.clone());
            self.say(&line)?;
        }
        self.ask(&waiting, patch.phase)?;
        match (std::mem::replace(&mut self.phase, patch.phase), patch.phase) {
            (before, Phase::Waiting { until, retry, of }) if before != patch.phase => {
                let seconds = until.saturating_sub(now()).max(0) as f64 / 1000.0;
                self.say(&format!("Retry {retry} of {of} in {seconds:.1} s."))
            }
            (Phase::Streaming { silence: None }, Phase::Streaming { silence: Some(silence) }) => self.say(&format!(
                "{} has arrived for a while. Ctrl-C stops waiting.",
                if silence.pings { "Nothing but pings" } else { "Nothing" }
            )),
            _ => Ok(()),
        }
    }

    fn print(&mut self, key: &str, text: &str) -> io::Result<()> {
        if !self.printed.contains_key(key) {
            self.end_line()?;
        }
        let from = self.printed.insert(key.to_owned(), text.len()).unwrap_or(0);
        let Some(fresh) = text.get(from..).filter(|fresh| !fresh.is_empty()) else { return Ok(()) };
        self.mid_line = !fresh.ends_with('\n');
        let mut out = io::stdout().lock();
        if self.to_terminal { out.write_all(printable(fresh).as_bytes()) } else { out.write_all(fresh.as_bytes()) }?;
        out.flush()
    }

    fn end_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.mid_line) { writeln!(io::stdout()) } else { Ok(()) }
    }

    fn say(&mut self, line: &str) -> io::Result<()> {
        self.end_line()?;
        tell(line);
        Ok(())
    }

    /// Asks about one call at a time, and only once the reply is whole, so that no answer can be meant
    /// for a call that has since died.
    fn ask(&mut self, waiting: &[(u32, &CallCard)], phase: Phase) -> io::Result<()> {
        let is_gone = |open: &mut OpenQuestion| waiting.iter().all(|(serial, _)| *serial != open.serial);
        if let Some(open) = self.open.take_if(is_gone).filter(|_| questions::is_reading()) {
            open.task.abort();
            self.say("That question needs no answer any more.")?;
        }
        let can_ask = questions::can_ask();
        let Some(&(serial, call)) = waiting.first().filter(|_| self.open.is_none()) else { return Ok(()) };
        if can_ask && phase != Phase::Calling || !self.asked.insert(serial) {
            return Ok(());
        }
        self.end_line()?;
        let (engine, id, exchange, block) = (self.engine.clone(), self.id, call.exchange, call.block);
        let command = move |decision| TurnCommand::Decide { exchange, block, decision };
        let input = engine.exchanges.call_input(exchange, block).ok().filter(|_| can_ask);
        let task = match (call.form.clone(), call.asks.clone(), input) {
            (Some(form), ..) if can_ask => {
                tokio::spawn(async move { questions::fill_in(&engine.servers.calls, &form).await })
            }
            (Some(form), ..) => {
                engine.servers.calls.answer(serial, &FormAnswer::Cancel);
                let (server, message) = (form.server, quote(&form.message, 200));
                return self.say(&format!(
                    "The server {server} asks {message}, and there is no terminal to ask on. Its form was cancelled."
                ));
            }
            (None, Some(question), Some(input)) => {
                let call = format!("{} {input}", call.name);
                tokio::spawn(
                    async move { engine.turns.command(id, command(questions::decide(&call, &question).await)) },
                )
            }
            (None, Some(question), None) => {
                engine.turns.command(id, command(Decision::Unattended));
                let remedy = if question.wants == Wants::Approval {
                    format!("--allow {} approves it.", call.name)
                } else {
                    question.why
                };
                return self.say(&format!("{} asks first, and there is no terminal to ask on. {remedy}", call.name));
            }
            (None, None, _) => return Ok(()),
        };
        self.open = Some(OpenQuestion { serial, task });
        Ok(())
    }
}

/// That of its approval or its form, if it waits for one.
fn question_serial(call: &CallCard) -> Option<u32> {
    call.asks.as_ref().map(|question| question.serial).or(call.form.as_ref().map(|form| form.serial))
}
