//! WebSockets through the tap, whatever they carry.

use blockstop_wire::Dialect;
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::assert_holds;
use crate::support::provider::Answer;
use crate::support::sockets::{Socket, SocketServer, connect, events, pass, pass_all};
use crate::support::speak::Reply;
use crate::support::world::World;

async fn refusal(url: &str, headers: &[(&'static str, &str)]) -> (u16, String) {
    match connect(url, headers).await {
        Err(Error::Http(response)) => (response.status().as_u16(), format!("{:?}", response.headers())),
        other => panic!("{other:?}"),
    }
}

async fn assert_dropped(socket: &mut Socket) {
    assert!(matches!(socket.next().await, Some(Err(_))));
}

#[tokio::test]
async fn every_kind_of_frame_passes_both_ways_with_the_subprotocol_and_the_close_code() {
    let (world, upstream) = (World::new().await, SocketServer::start().await);
    let tap = world.tap_to(&upstream.url);
    for path in ["/v1/realtime?model=m", "/v1/responses"] {
        let headers = [("sec-websocket-protocol", "first, second"), ("sec-websocket-extensions", "permessage-deflate")];
        let (mut client, mut server, asked) = upstream.open(&format!("{}{path}", tap.url), &headers).await;
        assert_holds!(asked, path, "first, second");
        assert_eq!(asked.contains("permessage-deflate"), path != "/v1/responses");
        for _ in 0..2 {
            let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(3 << 20).collect();
            for message in [Message::text("東京"), Message::text(""), Message::binary(noise)] {
                pass(&mut client, &mut server, message).await;
            }
            client.send(Message::Frame(Frame::message("one ", OpCode::Data(Data::Text), false))).await.unwrap();
            pass(&mut client, &mut server, Message::Ping("there?".into())).await;
            server.flush().await.unwrap();
            assert_eq!(client.next().await.unwrap().unwrap(), Message::Pong("there?".into()));
            client.send(Message::Frame(Frame::message("two", OpCode::Data(Data::Continue), true))).await.unwrap();
            assert_eq!(server.next().await.unwrap().unwrap(), Message::text("one two"));
            std::mem::swap(&mut client, &mut server);
        }
        let close = Message::Close(Some(CloseFrame { code: 4321.into(), reason: "Enough".into() }));
        pass(&mut server, &mut client, close.clone()).await;
        client.flush().await.unwrap();
        assert_eq!(server.next().await.unwrap().unwrap(), close);
    }
    let row = world.tapped(1).await.remove(0).summary;
    assert_eq!((row.model.as_str(), row.ending.as_deref()), ("GET /v1/realtime", Some("HTTP 101")));
    assert!(!row.odd && row.findings.is_empty());
}

#[tokio::test]
async fn a_drop_on_either_side_is_a_drop_on_the_other_and_stopping_the_tap_drops_both() {
    let (world, upstream) = (World::new().await, SocketServer::start().await);
    let url = format!("{}/any", world.tap_to(&upstream.url).url);
    let (client, mut server, _) = upstream.open(&url, &[]).await;
    drop(client);
    assert_dropped(&mut server).await;
    let (mut client, server, _) = upstream.open(&url, &[]).await;
    drop(server);
    assert_dropped(&mut client).await;
    let (mut client, mut server, _) = upstream.open(&url, &[]).await;
    world.engine.listeners.stop(|_| true).await;
    assert_dropped(&mut client).await;
    assert_dropped(&mut server).await;
}

#[tokio::test]
async fn a_refused_upgrade_passes_as_it_came_and_is_not_judged() {
    let world = World::speaking(Dialect::OpenaiResponses).await;
    let url = format!("{}/v1/responses", world.tap().url);
    for status in [426, 405] {
        world.provider.will(Answer::error(status, "invalid_request_error", "Use HTTP").header("x-custom", "kept"));
        let (got, headers) = refusal(&url, &[]).await;
        assert_eq!(got, status);
        assert_holds!(headers, "kept");
    }
    for row in world.tapped(2).await {
        assert!(!row.summary.odd && !row.summary.broken && row.summary.findings.is_empty(), "{:?}", row.summary);
    }
}

#[tokio::test]
async fn a_web_page_gets_no_socket_and_an_upstream_that_is_down_gives_no_answer() {
    let world = World::new().await;
    let url = format!("{}/v1/responses", world.tap().url);
    assert_eq!(refusal(&url, &[("origin", "http://127.0.0.1:1")]).await.0, 403);
    assert_eq!(refusal(&url, &[("host", "rebound.test")]).await.0, 403);
    assert!(world.provider.requests().is_empty());

    let gone = SocketServer::start().await.url;
    let answer = connect(&format!("{}/v1/responses", world.tap_to(&gone).url), &[]).await;
    assert!(matches!(answer, Err(Error::Protocol(_) | Error::Io(_))), "{answer:?}");
}

#[tokio::test]
async fn a_socket_passes_to_an_upstream_behind_tls() {
    let (world, upstream) = (World::new().await, SocketServer::start().await);
    // A tap speaks TLS too, so one stands in for the provider's front.
    let front = world.tap_to(&upstream.url);
    let roots = front.settings.iter().find_map(|(_, line)| line.split_once("AWS_CA_BUNDLE=")).unwrap().1;
    let mut command = world.command(&["tap", "--upstream", &front.url.replace("http", "https"), "--port", "0"]);
    let mut tap = command.env("SSL_CERT_FILE", roots).spawn().unwrap();
    let mut said = BufReader::new(tap.stderr.take().unwrap()).lines();
    let first = said.next_line().await.unwrap().unwrap();
    let url = first.trim_start_matches("Listening on ").split(". ").next().unwrap();

    let (mut client, mut server, _) = upstream.open(&format!("{url}/v1/responses"), &[]).await;
    pass_all(&mut client, &mut server, &[json!({ "type": "response.create", "model": "m", "input": "Go" })]).await;
    pass_all(&mut server, &mut client, &events("r1", &Reply::text("Here"))).await;
    assert_eq!(world.tapped(1).await[0].summary.ending.as_deref(), Some("completed"));
}
