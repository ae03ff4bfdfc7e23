//! An HTTP server for programs on this machine. A handler answers with the same [`Arrival`]s that a client reads,
//! so anything that can come off the network, a broken connection included, can be put back on it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use blockstop_recording::arrival::Arrival;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use http_body_util::StreamBody;
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use super::descriptors;
use crate::error::{Error, Result};

pub type IncomingRequest = http::Request<Incoming>;

pub type Arrivals = BoxStream<'static, Arrival>;

/// A port that is taken but not answered yet.
pub struct Port {
    listener: tokio::net::TcpListener,
    pub address: SocketAddr,
    /// With this, it speaks TLS to a client that starts to.
    pub tls: Option<TlsAcceptor>,
}

/// Dropping it closes the port and breaks the connections.
pub struct LoopbackServer {
    pub address: SocketAddr,
    task: JoinHandle<()>,
}

impl Port {
    /// Port 0 is any free one.
    pub fn bind(port: u16) -> Result<Self> {
        let bind = || {
            let socket = TcpSocket::new_v4()?;
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
            Ok(Self { address: socket.local_addr()?, listener: socket.listen(4096)?, tls: None })
        };
        bind().map_err(|cause| Error::Port { port, cause })
    }

    pub fn serve(self, answer: impl Fn(IncomingRequest) -> Arrivals + Send + Sync + 'static) -> LoopbackServer {
        self.serve_anyone(move |request| {
            refusal(request.headers()).map_or_else(|| answer(request), |why| error(403, why))
        })
    }

    /// Browsers too.
    pub fn serve_anyone(self, answer: impl Fn(IncomingRequest) -> Arrivals + Send + Sync + 'static) -> LoopbackServer {
        let answer = Arc::new(answer);
        let accept = async move {
            let mut connections = JoinSet::new();
            loop {
                match self.listener.accept().await {
                    Ok((socket, _)) => {
                        let slot = descriptors::slot().await;
                        let greeting = greet(socket, self.tls.clone(), answer.clone());
                        connections.spawn(async move {
                            let _slot = slot;
                            greeting.await
                        });
                    }
                    Err(_) => descriptors::wait_for_room().await,
                }
                while connections.try_join_next().is_some() {}
            }
        };
        LoopbackServer { address: self.address, task: tokio::spawn(accept) }
    }
}

impl LoopbackServer {
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Returns once the port is free.
    pub async fn close(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
    }
}

impl Drop for LoopbackServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A web page can reach loopback, and through DNS rebinding even read the answer.
fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| http::uri::Authority::try_from(host.as_bytes()).ok());
    if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
        Some("Blockstop does not answer web pages. Send the request from a program.")
    } else if !host.is_some_and(|host| host.host() == "127.0.0.1" || host.host().eq_ignore_ascii_case("localhost")) {
        Some("Blockstop answers only requests for 127.0.0.1 or localhost. Check the Host header.")
    } else {
        None
    }
}

pub fn asks_for_websocket(headers: &HeaderMap) -> bool {
    headers.get(header::UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// 426 is the one status on which Codex goes over to HTTP at once.
pub fn refuse_websocket(headers: &HeaderMap) -> Option<Arrivals> {
    asks_for_websocket(headers).then(|| error(426, "Blockstop answers over HTTP, not over a WebSocket."))
}

pub fn head(status: u16, content_type: &'static str) -> Arrival {
    Arrival::Head {
        status,
        headers: HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static(content_type))]),
    }
}

/// In a shape that every SDK shows.
pub fn error(status: u16, message: &str) -> Arrivals {
    let body = serde_json::json!({ "type": "error", "message": message, "error": { "type": "blockstop", "message": message } });
    stream::iter([head(status, "application/json"), Arrival::Chunk(body.to_string().into())]).boxed()
}

async fn greet(
    socket: TcpStream,
    tls: Option<TlsAcceptor>,
    answer: Arc<impl Fn(IncomingRequest) -> Arrivals>,
) -> io::Result<()> {
    const HANDSHAKE: u8 = 0x16;
    let mut first = [0];
    let mut crowded_out = pin!(descriptors::crowded_out());
    socket.set_nodelay(true)?;
    tokio::select! {
        peeked = socket.peek(&mut first) => peeked?,
        () = &mut crowded_out => return Ok(()),
    };
    match tls.filter(|_| first == [HANDSHAKE]) {
        Some(tls) => tokio::select! {
            socket = tls.accept(socket) => converse(socket?, answer, crowded_out).await,
            () = &mut crowded_out => {}
        },
        None => converse(socket, answer, crowded_out).await,
    }
    Ok(())
}

async fn converse(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    answer: Arc<impl Fn(IncomingRequest) -> Arrivals>,
    crowded_out: impl Future<Output = ()>,
) {
    let cut = Arc::new(AtomicBool::new(false));
    let socket = TokioIo::new(CuttableSocket { socket, cut: cut.clone() });
    // What follows a 101 is no body. It is the handler's use of the socket, and lives and dies with this task.
    let switched = &Mutex::new(None);
    let service = hyper::service::service_fn(|request| {
        let (mut arrivals, cut) = (answer(request), cut.clone());
        async move {
            let Some(Arrival::Head { status, headers }) = arrivals.next().await else {
                return Err(io::Error::other("there is no answer"));
            };
            if status == StatusCode::SWITCHING_PROTOCOLS {
                *switched.lock() = Some(std::mem::replace(&mut arrivals, stream::empty().boxed()));
            }
            let frames = stream::poll_fn(move |context| {
                while !cut.load(Ordering::SeqCst) {
                    match ready!(arrivals.poll_next_unpin(context)) {
                        Some(Arrival::Chunk(bytes)) => {
                            return Poll::Ready(Some(Ok::<_, !>(Frame::data(bytes))));
                        }
                        Some(Arrival::Failed { .. }) => cut.store(true, Ordering::SeqCst),
                        Some(Arrival::Head { .. } | Arrival::Injected(_)) => {}
                        None => return Poll::Ready(None),
                    }
                }
                Poll::Pending
            });
            let mut response = Response::new(StreamBody::new(frames));
            *response.status_mut() = status.try_into().map_err(io::Error::other)?;
            *response.headers_mut() = headers;
            Ok(response)
        }
    });
    let mut connection =
        pin!(http1::Builder::new().auto_date_header(false).serve_connection(socket, service).with_upgrades());
    let served = tokio::select! {
        biased;
        served = &mut connection => served,
        () = crowded_out => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    let rest = switched.lock().take();
    if let (Ok(()), Some(rest)) = (served, rest) {
        rest.count().await;
    }
}

/// A body that fails makes hyper throw away what it has buffered. It flushes the socket only once that buffer is
/// empty, so failing there breaks the connection after exactly the bytes that were given.
struct CuttableSocket<S> {
    socket: S,
    cut: Arc<AtomicBool>,
}

impl<S: AsyncRead + Unpin> AsyncRead for CuttableSocket<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for CuttableSocket<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.socket).poll_flush(context))?;
        Poll::Ready(if self.cut.load(Ordering::SeqCst) { Err(io::ErrorKind::ConnectionAborted.into()) } else { Ok(()) })
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
