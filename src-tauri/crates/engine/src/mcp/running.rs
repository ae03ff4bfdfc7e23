//! The calls that are running on any server, and the forms that their servers have put to the user.
//!
//! A form is shown on one call, and never outlasts its server's last one. Only [`RunningCalls::answer`] sends a server
//! anything that the user entered.

use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::call_run::{CallNews, next_serial};
use blockstop_recording::form::{FieldProblems, Form, FormAnswer};
use blockstop_recording::untrusted::printable;
use parking_lot::Mutex;
use rmcp::model::{ProgressToken, RequestId};
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout};

use super::form_schema::FormSchema;

pub const FORM_METHOD: &str = "elicitation/create";
/// Of one server. Any more are cancelled at once.
const MOST_OPEN_FORMS: usize = 16;
const MESSAGE_BYTES: usize = 16 << 10;
/// Calls that began this close together are taken to ask in the order in which they began.
const TOGETHER: Duration = Duration::from_secs(1);

pub type OnNews = Arc<dyn Fn(CallNews) + Send + Sync>;

#[derive(Default)]
pub struct RunningCalls(Mutex<State>);

#[derive(Default)]
struct State {
    /// Both oldest first.
    calls: Vec<CallEntry>,
    forms: Vec<OpenForm>,
}

struct CallEntry {
    serial: u32,
    server: String,
    began: Instant,
    request: Option<(RequestId, ProgressToken)>,
    tell: OnNews,
    /// Restarts its clock.
    activity: Arc<Notify>,
    /// The serial of the form on it.
    shows: Option<u32>,
    /// A form is open that may be its own, whichever call shows it.
    is_paused: bool,
}

struct OpenForm {
    form: Form,
    schema: FormSchema,
    /// The serial of the call that asks, where that is known.
    call: Option<u32>,
    reply: oneshot::Sender<Value>,
}

/// Which call a form is for.
pub enum Asker<'a> {
    Call(&'a RunningCall<'a>),
    Request(&'a RequestId),
    Unknown,
}

/// One call, for as long as this is held.
pub struct RunningCall<'a> {
    all: &'a RunningCalls,
    serial: u32,
    activity: Arc<Notify>,
}

/// Takes a form away when nobody waits for its answer any more.
struct Withdrawal<'a>(&'a RunningCalls, u32);

/// The result of a form that nobody has answered.
pub fn cancelled() -> Value {
    json!({ "action": "cancel" })
}

impl RunningCalls {
    pub(super) fn begin(&self, server: &str, tell: OnNews) -> RunningCall<'_> {
        let call = RunningCall { all: self, serial: next_serial(), activity: Arc::default() };
        let entry = CallEntry {
            serial: call.serial,
            server: server.to_owned(),
            began: Instant::now(),
            request: None,
            tell,
            activity: call.activity.clone(),
            shows: None,
            is_paused: false,
        };
        self.change(|state| state.calls.push(entry));
        call
    }

    pub(super) fn report_progress(&self, server: &str, token: &ProgressToken, progress: String) {
        let state = self.0.lock();
        let is_its = |call: &&CallEntry| call.request.as_ref().is_some_and(|(_, other)| other == token);
        if let Some(call) = state.calls.iter().filter(|call| call.server == server).find(is_its) {
            call.activity.notify_one();
            (call.tell)(CallNews::Progress(progress));
        }
    }

    /// Takes the parameters of [`FORM_METHOD`], and gives its result. An error says why no form can show it.
    pub(super) async fn ask(&self, server: &str, asker: Asker<'_>, params: &Value) -> Result<Value, String> {
        if params["mode"].as_str().is_some_and(|mode| mode != "form") {
            return Err("it is a web page to open, and only forms are supported".into());
        }
        let schema = FormSchema::read(&params["requestedSchema"])?;
        let message = params["message"].as_str().unwrap_or_default().trim();
        let shown = &message[..message.floor_char_boundary(MESSAGE_BYTES)];
        let message = printable(shown) + if shown.len() < message.len() { "…" } else { "" };
        let serial = next_serial();
        let form = Form { serial, server: server.to_owned(), message, fields: schema.fields(), call_is_guessed: false };
        let (reply, replied) = oneshot::channel();
        self.change(|state| {
            let call = match asker {
                Asker::Call(call) => Some(call.serial),
                Asker::Request(id) => {
                    let mut own = state.calls.iter().filter(|call| call.server == server);
                    // Any other request, such as for a list, has no place in a chat.
                    let Some(call) = own.find(|call| call.request.as_ref().is_some_and(|(other, _)| other == id))
                    else {
                        return;
                    };
                    Some(call.serial)
                }
                Asker::Unknown => None,
            };
            if state.forms.iter().filter(|open| open.form.server == server).count() < MOST_OPEN_FORMS {
                state.forms.push(OpenForm { form, schema, call, reply });
            }
        });
        let _withdrawal = Withdrawal(self, serial);
        Ok(replied.await.unwrap_or_else(|_| cancelled()))
    }

    /// What is wrong with these values. Nothing is sent.
    pub fn check(&self, serial: u32, answer: &FormAnswer) -> FieldProblems {
        self.0.lock().result_of(serial, answer).err().unwrap_or_default()
    }

    /// Sends it unless it has problems. It does nothing if the form is gone.
    pub fn answer(&self, serial: u32, answer: &FormAnswer) -> FieldProblems {
        self.change(|state| {
            let result = state.result_of(serial, answer)?;
            if let Some(open) = state.forms.extract_if(.., |open| open.form.serial == serial).next() {
                let _ = open.reply.send(result);
            }
            Ok(())
        })
        .err()
        .unwrap_or_default()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.lock();
        let changed = change(&mut state);
        state.show_forms();
        changed
    }
}

impl OpenForm {
    fn may_be_for(&self, call: &CallEntry) -> bool {
        self.call.map_or(self.form.server == call.server, |serial| serial == call.serial)
    }
}

impl State {
    fn result_of(&self, serial: u32, answer: &FormAnswer) -> Result<Value, FieldProblems> {
        let open = self.forms.iter().find(|open| open.form.serial == serial).ok_or_else(FieldProblems::new)?;
        Ok(match answer {
            FormAnswer::Accept(values) => json!({ "action": "accept", "content": open.schema.content(values)? }),
            FormAnswer::Decline => json!({ "action": "decline" }),
            FormAnswer::Cancel => cancelled(),
        })
    }

    /// Takes the forms that are gone off their calls, and puts each that waits on a call that has none.
    fn show_forms(&mut self) {
        let Self { calls, forms } = self;
        forms.retain(|open| calls.iter().any(|call| open.may_be_for(call)));
        for call in calls.iter_mut() {
            if call.shows.take_if(|shown| forms.iter().all(|open| open.form.serial != *shown)).is_some() {
                (call.tell)(CallNews::Form(None));
            }
            if forms.iter().any(|open| open.may_be_for(call)) != call.is_paused {
                call.is_paused = !call.is_paused;
                call.activity.notify_one();
            }
        }
        for open in forms.iter() {
            if calls.iter().any(|call| call.shows == Some(open.form.serial)) {
                continue;
            }
            let call_is_guessed = calls.iter().filter(|call| open.may_be_for(call)).count() > 1;
            let is_free = |call: &CallEntry| open.may_be_for(call) && call.shows.is_none();
            let Some(latest) = calls.iter().rfind(|call| is_free(call)).map(|call| call.began) else { continue };
            if let Some(call) = calls.iter_mut().find(|call| is_free(call) && latest - call.began < TOGETHER) {
                call.shows = Some(open.form.serial);
                (call.tell)(CallNews::Form(Some(Form { call_is_guessed, ..open.form.clone() })));
            }
        }
    }
}

impl RunningCall<'_> {
    pub fn was_sent_as(&self, id: RequestId, token: ProgressToken) {
        if let Some(call) = self.all.0.lock().calls.iter_mut().find(|call| call.serial == self.serial) {
            call.request = Some((id, token));
        }
    }

    /// Cancels the form on it, which otherwise would move to another call of its server.
    pub fn give_up(&self) {
        self.all.change(|State { calls, forms }| {
            let shown = calls.iter().find(|call| call.serial == self.serial).and_then(|call| call.shows);
            forms.retain(|open| Some(open.form.serial) != shown);
        });
    }

    /// Ends after `patience` with no progress, or after `longest` in all, and returns which. The time that a form waits
    /// for the user does not count.
    pub async fn run_out(&self, patience: Duration, longest: Duration) -> Duration {
        let mut left = longest;
        loop {
            if self.all.0.lock().calls.iter().any(|call| call.serial == self.serial && call.is_paused) {
                self.activity.notified().await;
                continue;
            }
            let since = Instant::now();
            if timeout(patience.min(left), self.activity.notified()).await.is_err() {
                return if left < patience { longest } else { patience };
            }
            left = left.saturating_sub(since.elapsed());
        }
    }
}

impl Drop for RunningCall<'_> {
    fn drop(&mut self) {
        self.all.change(|state| state.calls.retain(|call| call.serial != self.serial));
    }
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.forms.retain(|open| open.form.serial != self.1));
    }
}
