//! `blockstop web` answers its own page alone, and each request once.

use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::client::client;
use crate::support::speak::Reply;
use crate::support::web::{PageSocket, WebServer};
use crate::support::world::{World, run};
use crate::support::{eventually, isolated, program};
use crate::{assert_holds, assert_lacks};

async fn serve() -> (World, WebServer) {
    let world = World::new().await;
    let server = WebServer::start(world.command(&[])).await;
    (world, server)
}

async fn status(method: Method, url: &str, headers: &[(&str, &str)]) -> u16 {
    let request =
        headers.iter().fold(client().request(method, url), |request, (name, value)| request.header(*name, *value));
    request.send().await.unwrap().status().as_u16()
}

async fn post(server: &WebServer, path: &str, body: impl Into<Vec<u8>>) -> Value {
    let request = client().post(format!("{}{path}", server.address)).header("origin", &server.origin);
    let response = request.header("content-type", "application/json").body(body.into()).send().await.unwrap();
    serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
}

#[tokio::test]
async fn nothing_is_answered_without_the_secret_of_this_start() {
    let (world, server) = serve().await;
    let WebServer { address, origin, .. } = &server;
    assert!(origin.starts_with("http://127.0.0.1:"));
    let page = client().get(address).send().await.unwrap();
    assert_holds!(
        page.headers()["content-security-policy"].to_str().unwrap(),
        "default-src 'none'",
        "frame-ancestors 'none'"
    );
    assert_eq!(page.headers()["referrer-policy"], "same-origin");
    assert_holds!(page.text().await.unwrap(), "<title>Blockstop");
    assert_eq!(status(Method::GET, address.trim_end_matches('/'), &[]).await, 307);

    let other_start = WebServer::start(world.command(&[])).await;
    let others_secret = other_start.address.replace(&other_start.origin, origin);
    let cut_short = format!("{}/", &address[..address.len() - 2]);
    for base in [format!("{origin}/"), format!("{origin}//"), format!("{origin}/callback/"), others_secret, cut_short] {
        for (method, path) in
            [(Method::GET, ""), (Method::GET, "index.html"), (Method::POST, "uploads?client=a&name=b")]
        {
            assert_eq!(status(method, &format!("{base}{path}"), &[("origin", origin)]).await, 403, "{base}{path}");
        }
        assert_eq!(PageSocket::open(&format!("{base}socket?client=a"), Some(origin)).await.err(), Some(403));
    }
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_refused_even_with_the_secret_and_a_forwarded_port_is_not() {
    let (_world, WebServer { address, origin, process: _process }) = serve().await;
    let (socket, upload) = (format!("{address}socket?client=a"), format!("{address}uploads?client=a&name=b"));
    for foreign in ["https://example.test", "http://127.0.0.1:1", "null", &format!("{origin}.example.test")] {
        assert_eq!(PageSocket::open(&socket, Some(foreign)).await.err(), Some(403), "{foreign}");
        assert_eq!(status(Method::GET, &address, &[("origin", foreign)]).await, 403);
        assert_eq!(status(Method::POST, &upload, &[("origin", foreign)]).await, 403);
    }
    assert_eq!(PageSocket::open(&socket, None).await.err(), Some(403));
    assert_eq!(status(Method::POST, &upload, &[]).await, 403);
    for (host, expected) in
        [("example.test", 403), ("localhost.example.test:80", 403), ("localhost:9000", 200), ("[::1]:9000", 200)]
    {
        let headers = [("host", host), ("origin", &format!("http://{host}"))];
        assert_eq!(status(Method::GET, &address, &headers).await, expected, "{host}");
    }
}

#[tokio::test]
async fn a_request_that_is_sent_again_after_a_lost_connection_runs_once_and_is_answered() {
    let (world, server) = serve().await;
    world.provider.will_say(Reply::text("Once."));
    let send = json!({ "id": world.id, "input": { "text": "Go", "key": null, "replaces": null } });
    let mut page = server.connect("a").await;
    assert!(!page.resumed);
    page.send(1, "send", send.clone()).await;
    eventually("the reply", async || world.next_body().contains("Once.").then_some(())).await;
    drop(page);

    let mut page = server.connect("a").await;
    assert!(page.resumed);
    assert_eq!(page.ask(1, "send", send).await, json!({ "id": 1, "ok": null }));
    assert_eq!(
        page.ask(2, "search", json!({ "text": "Once", "pages": 1 })).await["ok"]["hits"].as_array().unwrap().len(),
        1
    );
    assert_eq!((world.provider.requests().len(), world.next_body().matches("\"Go\"").count()), (1, 1));
    assert!(!server.connect("b").await.resumed);
}

#[tokio::test]
async fn no_two_clients_are_given_the_same_empty_chat() {
    let (world, server) = serve().await;
    let (mut first, mut second) = (server.connect("a").await, server.connect("b").await);
    let own = first.ask(1, "openConversation", json!({ "id": null })).await["ok"]["id"].take();
    first.ask(2, "setDraft", json!({ "id": own, "draft": "Mine" })).await;
    let other = second.ask(1, "openConversation", json!({ "id": null })).await["ok"].take();
    assert!(other["id"] != own && other["draft"] == "", "{other}");
    assert_eq!(second.ask(2, "blankConversation", json!({})).await["ok"], other["id"]);
    assert_eq!(first.ask(3, "blankConversation", json!({})).await["ok"], own);
    let windows = json!(world.client.chat.blank().unwrap());
    assert!(windows != own && windows != other["id"]);
}

#[tokio::test]
async fn an_import_of_uploads_goes_on_to_its_end_after_its_page_has_left() {
    let (world, server) = serve().await;
    let mut page = server.connect("a").await;
    let mut paths = Vec::new();
    for number in 0..40 {
        let stream = Reply::text("One of many").speak(world.dialect).bytes();
        paths.push(post(&server, &format!("uploads?client=a&name={number}.sse"), stream).await["path"].take());
    }
    page.send(1, "import", json!({ "source": { "paths": paths } })).await;
    page.leave().await;
    let are_gone = || paths.iter().all(|path| !Path::new(path.as_str().unwrap()).exists());
    eventually("the uploads to be removed", async || are_gone().then_some(())).await;
    let imported = async || (world.engine.captures.list().unwrap().first()?.responses == 40).then_some(());
    eventually("every response", imported).await;
}

#[tokio::test]
async fn errors_cross_with_their_kind() {
    let (world, server) = serve().await;
    let mut page = server.connect("a").await;
    for (id, (name, args, kind)) in (1..).zip([
        ("openConversation", json!({ "id": 999 }), "not_found"),
        ("rename", json!({ "id": world.id, "title": " " }), "invalid"),
        ("noSuchRequest", json!({}), "invalid"),
    ]) {
        let error = &page.ask(id, name, args).await["error"];
        assert_eq!((&error["kind"], error["message"].is_string()), (&json!(kind), true), "{name}");
    }
}

#[tokio::test]
async fn an_upload_stays_in_its_own_folder_until_it_is_released_and_a_download_is_whole() {
    let (world, server) = serve().await;
    let mut page = server.connect("a").await;
    let stream = Reply::text("こんにちは").speak(world.dialect).bytes();
    let uploaded = post(&server, "uploads?client=a&name=../../返事.sse", stream.clone()).await;
    let path = Path::new(uploaded["path"].as_str().unwrap());
    assert!(path.ends_with("upload/返事.sse"), "{path:?}");
    let capture = &page.ask(1, "import", json!({ "source": { "paths": [path] } })).await["ok"]["opens"]["capture"];
    let release = format!("{}uploads/{}?client=a", server.address, uploaded["id"].as_str().unwrap());
    assert_eq!(status(Method::DELETE, &release, &[("origin", &server.origin)]).await, 200);
    assert!(!path.exists());

    let prepared = post(&server, "downloads?client=a", json!({ "body": { "capture": capture } }).to_string()).await;
    let url = format!("{}downloads/{}?client=a", server.address, prepared["id"].as_str().unwrap());
    let download = client().get(url).send().await.unwrap();
    assert_holds!(download.headers()["content-disposition"].to_str().unwrap(), "attachment", "%E8%BF%94%E4%BA%8B");
    assert_eq!(download.bytes().await.unwrap(), stream);
    assert_eq!(post(&server, "downloads?client=a", r#""demo""#).await["kind"], "not_found");
}

#[tokio::test]
async fn a_port_that_is_taken_is_named() {
    let (world, server) = serve().await;
    let port = server.origin.rsplit(':').next().unwrap();
    let output = run(&mut world.command(&["web", "--port", port])).await;
    assert_eq!((output.code, output.out.as_str()), (2, ""));
    assert_holds!(output.err, port, "Pick another");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn with_no_display_the_desktop_program_names_blockstop_web() {
    let world = World::new().await;
    let output = run(&mut isolated(program("blockstop-desktop"), &world.home())).await;
    assert_eq!(output.code, 1);
    assert_holds!(output.err, "no display", "blockstop web");
    assert_lacks!(output.err, "panicked");
}
