//! A scripted provider on a raw socket, so that a test decides every byte and how the connection ends.
//! It checks each request against the API's history rules.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use blockstop_wire::Dialect;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::speak::{Reply, Spoken};
use super::{eventually, rules};

pub struct Provider {
    pub url: String,
    state: Arc<State>,
    task: tokio::task::JoinHandle<()>,
}

type Refusal = Box<dyn Fn(&Request) -> Option<Answer> + Send>;

struct State {
    dialect: Dialect,
    answers: Mutex<VecDeque<Answer>>,
    requests: Mutex<Vec<Request>>,
    broken_rules: Mutex<Vec<String>>,
    lenient: AtomicBool,
    skips_reading: AtomicBool,
    /// Goes before the script.
    refusal: Mutex<Option<Refusal>>,
    gate: Semaphore,
    hang_ups: Semaphore,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub body: Value,
}

#[derive(Clone)]
pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    /// As they go on the wire. `None` waits for [`Provider::release`].
    chunks: Vec<Option<Vec<u8>>>,
    end: End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// Ends the body properly, as a gateway does when its upstream has dropped.
    Clean,
    Close,
    Reset,
    /// Sends nothing more, until the client hangs up.
    Hang,
    Ping,
}

impl Answer {
    pub fn http(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![("content-type", content_type.into())],
            chunks: vec![Some(framed(&body.into()))],
            end: End::Clean,
        }
    }

    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        let body = serde_json::json!({ "type": "error", "error": { "type": kind, "message": message } });
        Self::http(status, "application/json", body.to_string()).header("retry-after-ms", "1")
    }

    pub fn rejection(status: u16, message: &str) -> Self {
        Self::error(status, "invalid_request_error", message)
    }

    /// The first `bytes` of a stream, and then `end`.
    pub fn cut(spoken: &Spoken, bytes: usize, end: End) -> Self {
        Self { end, ..Self::http(200, spoken.content_type, &spoken.bytes()[..bytes]) }.header("retry-after-ms", "1")
    }

    /// A stream that waits for a release at each of these offsets.
    pub fn gated(spoken: &Spoken, offsets: &[usize]) -> Self {
        let bytes = spoken.bytes();
        let bounds: Vec<_> = [&[0], offsets, &[bytes.len()]].concat();
        let chunks = bounds.windows(2).flat_map(|span| [None, Some(framed(&bytes[span[0]..span[1]]))]).skip(1);
        Self { chunks: chunks.collect(), ..Self::cut(spoken, 0, End::Clean) }
    }

    /// Each of these in a chunk of its own, with a release needed for all but the first.
    pub fn in_turns(content_type: &str, chunks: &[Vec<u8>]) -> Self {
        let chunks = chunks.iter().flat_map(|chunk| [None, Some(framed(chunk))]).skip(1);
        Self { chunks: chunks.collect(), ..Self::http(200, content_type, "") }
    }

    /// Each event in a chunk of its own, and all at once.
    #[allow(dead_code, reason = "only the benchmarks care")]
    pub fn by_event(spoken: &Spoken) -> Self {
        let chunks: Vec<_> = spoken.events.iter().map(|event| framed(event)).collect();
        Self { chunks: vec![Some(chunks.concat())], ..spoken.into() }
    }

    /// Its body waits for a release.
    pub fn held(mut self) -> Self {
        self.chunks.insert(0, None);
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }
}

impl From<&Spoken> for Answer {
    fn from(spoken: &Spoken) -> Self {
        Self::gated(spoken, &[])
    }
}

impl Provider {
    /// Once its script is used up, it answers `Done.`
    pub async fn start(dialect: Dialect) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (answers, requests, broken_rules, lenient, refusal) = Default::default();
        let state = Arc::new(State {
            skips_reading: AtomicBool::new(false),
            dialect,
            answers,
            requests,
            broken_rules,
            lenient,
            refusal,
            gate: Semaphore::new(0),
            hang_ups: Semaphore::new(0),
        });
        let shared = state.clone();
        let task = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serve(socket, shared.clone()));
            }
        });
        Self { url, state, task }
    }

    pub fn will(&self, answer: impl Into<Answer>) -> &Self {
        self.state.answers.lock().unwrap().push_back(answer.into());
        self
    }

    pub fn will_say(&self, reply: Reply) -> &Self {
        self.will(&reply.speak(self.state.dialect))
    }

    /// From now on, gives `answer` to each request that `applies` to.
    pub fn refuses(&self, answer: Answer, applies: impl Fn(&Request) -> bool + Send + 'static) -> &Self {
        let mut refusal = self.state.refusal.lock().unwrap();
        let before = refusal.take();
        *refusal = Some(Box::new(move |request| {
            before.as_ref().and_then(|before| before(request)).or_else(|| applies(request).then(|| answer.clone()))
        }));
        self
    }

    /// For requests that are not Blockstop's own.
    pub fn overlook_rules(&self) {
        self.state.lenient.store(true, Ordering::SeqCst);
    }

    /// Takes a request without parsing it, which for a long one would take longer than all that is timed.
    #[allow(dead_code, reason = "only the benchmarks time anything")]
    pub fn skip_reading(&self) {
        self.overlook_rules();
        self.state.skips_reading.store(true, Ordering::SeqCst);
    }

    pub fn release(&self) {
        self.state.gate.add_permits(1);
    }

    /// Waits until a client has closed a connection on which the provider was waiting.
    pub async fn hung_up(&self) {
        eventually("the client to hang up", async || {
            self.state.hang_ups.try_acquire().ok().map(|permit| permit.forget())
        })
        .await;
    }

    pub fn requests(&self) -> Vec<Request> {
        assert_eq!(*self.state.broken_rules.lock().unwrap(), Vec::<String>::new());
        self.state.requests.lock().unwrap().clone()
    }

    /// Forgets the requests so far.
    pub fn forget(&self) {
        self.state.requests.lock().unwrap().clear();
    }

    /// Forgets the answers that were not asked for, too.
    pub fn start_over(&self) -> &Self {
        self.state.answers.lock().unwrap().clear();
        self.forget();
        self
    }

    pub fn last(&self) -> Request {
        self.requests().pop().unwrap()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.task.abort();
        if !std::thread::panicking() {
            self.requests();
        }
    }
}

/// An empty chunk would end the body.
fn framed(bytes: &[u8]) -> Vec<u8> {
    if bytes.is_empty() { Vec::new() } else { [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat() }
}

async fn serve(mut socket: TcpStream, state: Arc<State>) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let mut request = read_request(&mut socket).await?;
    if !state.skips_reading.load(Ordering::SeqCst) {
        request.body = serde_json::from_str(&request.text).unwrap_or_default();
    }
    if !state.lenient.load(Ordering::SeqCst)
        && let Err(broken) = rules::check(state.dialect, &request.body)
        && (Dialect::for_path(&request.path).is_some()
            || !["/models", "/tags", "/token", "/federation"].iter().any(|other| request.path.contains(other)))
    {
        state.broken_rules.lock().unwrap().push(format!("{broken}: {}", request.text));
    }
    let refused = state.refusal.lock().unwrap().as_ref().and_then(|refusal| refusal(&request));
    state.requests.lock().unwrap().push(request);
    let scripted = refused.or_else(|| state.answers.lock().unwrap().pop_front());
    let answer = scripted.unwrap_or_else(|| (&Reply::text("Done.").speak(state.dialect)).into());
    if write_answer(&mut socket, answer, &state).await.is_none() {
        state.hang_ups.add_permits(1);
    }
    Some(())
}

async fn write_answer(socket: &mut TcpStream, answer: Answer, state: &State) -> Option<()> {
    let headers: String = answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!(
        "HTTP/1.1 {} Scripted\r\nconnection: close\r\ntransfer-encoding: chunked\r\n{headers}\r\n",
        answer.status
    );
    socket.write_all(head.as_bytes()).await.ok()?;
    for chunk in answer.chunks {
        match chunk {
            Some(bytes) => socket.write_all(&bytes).await.ok()?,
            None => tokio::select! {
                permit = state.gate.acquire() => permit.ok()?.forget(),
                _ = socket.read_u8() => return None,
            },
        }
    }
    match answer.end {
        End::Clean => socket.write_all(b"0\r\n\r\n").await.ok(),
        End::Close => Some(()),
        End::Reset => socket.set_zero_linger().ok(),
        End::Hang => socket.read_u8().await.ok().map(drop),
        End::Ping => loop {
            socket.write_all(&framed(b"event: ping\ndata: {\"type\": \"ping\"}\n\n")).await.ok()?;
            tokio::time::sleep(Duration::from_millis(10)).await;
        },
    }
}

async fn read_request(socket: &mut TcpStream) -> Option<Request> {
    let mut bytes = Vec::new();
    while socket.read_buf(&mut bytes).await.ok()? > 0 {
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut slots);
        let httparse::Status::Complete(start) = parsed.parse(&bytes).ok()? else { continue };
        let pairs = parsed
            .headers
            .iter()
            .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into()));
        let headers: HashMap<String, String> = pairs.collect();
        if bytes.len() - start >= headers.get("content-length").map_or(0, |length| length.parse().unwrap()) {
            let text = String::from_utf8(bytes[start..].to_vec()).unwrap();
            return Some(Request { path: parsed.path?.into(), headers, body: Value::Null, text });
        }
    }
    None
}
