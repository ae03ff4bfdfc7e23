//! Both ends of a WebSocket, for a test to speak through by hand.

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, accept_hdr_async_with_config, client_async_with_config};

use super::speak::Reply;

pub type Socket = WebSocketStream<TcpStream>;

pub struct SocketServer {
    pub listener: TcpListener,
    pub url: String,
}

fn unlimited() -> Option<WebSocketConfig> {
    Some(WebSocketConfig::default().max_message_size(None).max_frame_size(None))
}

impl SocketServer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    /// Takes the first subprotocol that is offered. Returns the handshake's request too, as text.
    #[allow(clippy::result_large_err, reason = "the library chooses the callback's type")]
    pub async fn accept(&self) -> (Socket, String) {
        let mut asked = String::new();
        let answer = |request: &Request, mut response: Response| {
            asked = format!("{request:?}");
            if let Some(offered) = request.headers().get("sec-websocket-protocol") {
                let first = offered.to_str().unwrap().split(',').next().unwrap();
                response.headers_mut().insert("sec-websocket-protocol", first.parse().unwrap());
            }
            response.headers_mut().insert("x-request-id", "handshake-1".parse().unwrap());
            Ok(response)
        };
        let stream = self.listener.accept().await.unwrap().0;
        (accept_hdr_async_with_config(stream, answer, unlimited()).await.unwrap(), asked)
    }

    /// The client's end, the server's end and the handshake's request.
    pub async fn open(&self, url: &str, headers: &[(&'static str, &str)]) -> (Socket, Socket, String) {
        let (client, (server, asked)) = tokio::join!(connect(url, headers), self.accept());
        (client.unwrap(), server, asked)
    }
}

/// `url` is an `http` one, as a tap prints it.
pub async fn connect(url: &str, headers: &[(&'static str, &str)]) -> Result<Socket, Error> {
    let mut request = url.replacen("http", "ws", 1).into_client_request()?;
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    let stream = TcpStream::connect(request.uri().authority().unwrap().as_str()).await?;
    Ok(client_async_with_config(request, stream, unlimited()).await?.0)
}

/// Sends a message from one end, and sees it arrive unchanged at the other.
pub async fn pass(from: &mut Socket, to: &mut Socket, message: Message) {
    let (sent, got) = tokio::join!(from.send(message.clone()), to.next());
    sent.unwrap();
    assert!(got.unwrap().unwrap() == message);
}

pub async fn pass_all(from: &mut Socket, to: &mut Socket, messages: &[Value]) {
    for message in messages {
        pass(from, to, message.to_string().into()).await;
    }
}

/// A reply as the messages of a Responses socket.
pub fn events(id: &str, reply: &Reply) -> Vec<Value> {
    let spoken = reply.speak(blockstop_wire::Dialect::OpenaiResponses);
    let events = spoken.events.iter().map(|event| {
        let mut event: Value =
            serde_json::from_str(str::from_utf8(event).unwrap().split_once("data: ").unwrap().1).unwrap();
        if let Some(response) = event.get_mut("response") {
            response["id"] = id.into();
        }
        event
    });
    events.collect()
}
