//! A data folder, a tools' folder, a provider and one conversation, driven through the engine or the
//! command line.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use blockstop_app::capture_table::{CaptureFilter, CapturePageRequest, CaptureRow};
use blockstop_app::chat::header::ChatHeader;
use blockstop_app::chat::watcher::Watcher;
use blockstop_app::client::Client;
use blockstop_app::inspector::source::{PageRequest, TextSource};
use blockstop_app::traffic::{capture_list, start_tap};
use blockstop_engine::Engine;
use blockstop_engine::base_url::parse_base_url;
use blockstop_engine::connections::form::{ConnectionForm, KeyChange};
use blockstop_engine::id::{CaptureId, ConnectionId, ConversationId};
use blockstop_engine::listeners::listener::ListenerInfo;
use blockstop_engine::saved::connection::{Connection, Route};
use blockstop_engine::saved::options::{ChatOptions, Permission};
use blockstop_engine::trash::Deletable;
use blockstop_engine::turns::handle::{Decision, TurnCommand};
use blockstop_engine::turns::input::{TurnOptions, UserInput};
use blockstop_view::call_card::CallCard;
use blockstop_view::lines::page::Line;
use blockstop_view::transcript::entry::{Entry, EntryItem, NoticeCard};
use blockstop_wire::Dialect;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::provider::Provider;
use super::{eventually, isolated, program};

pub struct World {
    pub dialect: Dialect,
    pub provider: Provider,
    pub engine: Arc<Engine>,
    pub client: Client,
    pub id: ConversationId,
    pub turn_options: TurnOptions,
    pub root: TempDir,
}

pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl World {
    pub async fn new() -> Self {
        Self::speaking(Dialect::Anthropic).await
    }

    /// Its turns have no retries, and `write_file` is approved.
    pub async fn speaking(dialect: Dialect) -> Self {
        let root = tempfile::tempdir().unwrap();
        let provider = Provider::start(dialect).await;
        let engine = Engine::open(&root.path().join("home")).unwrap();
        let turn_options = TurnOptions { retries: 0, approved: vec!["write_file".into()], ..TurnOptions::default() };
        let client = Client::new(engine.clone());
        let mut world = Self { dialect, provider, engine, client, id: ConversationId(0), turn_options, root };
        world.put("in.txt", "old content");
        world.start_over();
        world
    }

    /// Lets go of the engine, and opens this data folder with a new one.
    pub fn reopen(&mut self, home: &Path) {
        self.engine = Engine::open(home).unwrap();
        self.client = Client::new(self.engine.clone());
    }

    pub fn start_over(&mut self) {
        let options = ChatOptions {
            route: route(self.dialect, &self.provider.url),
            folder: Some(self.path("")),
            ..ChatOptions::default()
        };
        self.id = self.engine.conversations.create(&options).unwrap();
    }

    pub fn change(&self, change: impl FnOnce(&mut ChatOptions)) {
        let mut options = self.engine.conversations.get(self.id).unwrap().options;
        change(&mut options);
        self.engine.turns.set_options(self.id, &options).unwrap();
    }

    pub fn permit(&self, tool: &str, permission: Permission) {
        self.change(|options| options.permissions.extend([(tool.to_owned(), permission)]));
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A path in the tools' folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("folder").join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn file(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.path(name)).ok()
    }

    pub async fn begin(&self, text: &str) {
        self.engine
            .turns
            .send(self.id, &UserInput { text: text.into(), ..UserInput::default() }, self.turn_options.clone())
            .await
            .unwrap();
    }

    pub async fn turn(&self, text: &str) {
        self.begin(text).await;
        self.idle().await;
    }

    pub async fn idle(&self) {
        tokio::time::timeout(std::time::Duration::from_secs(120), self.engine.turns.idle(self.id)).await.unwrap();
    }

    pub async fn steer(&self, command: TurnCommand) {
        self.engine.turns.command(self.id, command);
        self.idle().await;
    }

    pub fn decide(&self, call: &CallCard, approve: bool) {
        self.engine.turns.command(
            self.id,
            TurnCommand::Decide {
                exchange: call.exchange,
                block: call.block,
                decision: if approve { Decision::Once } else { Decision::Deny(String::new()) },
            },
        );
    }

    pub async fn retry(&self) {
        self.engine.turns.retry(self.id, self.notice().await.exchange, self.turn_options.clone()).await.unwrap();
        self.idle().await;
    }

    pub async fn header(&self) -> ChatHeader {
        Watcher::new(&self.engine, self.id).next().await.unwrap().header.unwrap()
    }

    pub async fn entries(&self) -> Vec<Entry> {
        let mut watcher = Watcher::new(&self.engine, self.id);
        watcher.next().await.unwrap();
        watcher.entries().to_vec()
    }

    pub async fn items(&self) -> Vec<EntryItem> {
        self.entries().await.into_iter().map(|entry| entry.item).collect()
    }

    /// Saves a connection with no key.
    pub async fn connect(&self, name: &str, dialect: Dialect, url: &str, model: &str) -> ConnectionId {
        let form = ConnectionForm {
            name: name.into(),
            base_url: url.into(),
            model: model.into(),
            ..ConnectionForm::blank(dialect)
        };
        self.engine.connections.save(form, KeyChange::Remove).await.unwrap()
    }

    /// The last notice in the chat.
    pub async fn notice(&self) -> NoticeCard {
        let notice = self
            .items()
            .await
            .into_iter()
            .rev()
            .find_map(|item| if let EntryItem::Notice(card) = item { Some(card) } else { None });
        notice.expect("the chat has no notice")
    }

    pub async fn calls(&self) -> Vec<CallCard> {
        self.items()
            .await
            .into_iter()
            .filter_map(|item| if let EntryItem::Call(card) = item { Some(card) } else { None })
            .collect()
    }

    /// Waits until the call at this position in the chat has a status that starts with `status`.
    pub async fn call_is(&self, position: usize, status: &str) -> CallCard {
        let look =
            async || self.calls().await.into_iter().nth(position).filter(|call| call.status.text.starts_with(status));
        eventually(&format!("call {position} to be {status}"), look).await
    }

    pub fn next_body(&self) -> String {
        self.engine.requests.next_body(self.id, None).unwrap()
    }

    /// The results in the provider's last request, each with whether it is an error.
    pub fn results(&self) -> Vec<(bool, String)> {
        let body = self.provider.last().body;
        let blocks =
            body["messages"].as_array().unwrap().iter().flat_map(|message| message["content"].as_array().unwrap());
        let result = |block: &Value| (block["is_error"] == true, block["content"].as_str().unwrap().to_owned());
        blocks.filter(|block| block["type"] == "tool_result").map(result).collect()
    }

    /// Runs one call in a turn of its own, and returns its result.
    pub async fn call(&self, name: &str, input: impl ToString) -> Result<String, String> {
        self.provider.will_say(super::speak::Reply::new().calls(name, input));
        self.turn("Go").await;
        let (is_error, text) = self.results().pop().unwrap();
        if is_error { Err(text) } else { Ok(text) }
    }

    /// All of a source's lines, as the window would draw them.
    pub fn lines(&self, source: TextSource, columns: usize) -> Vec<String> {
        self.client
            .inspector
            .page(&PageRequest::of(source, columns, 500))
            .unwrap()
            .lines
            .iter()
            .map(Line::text)
            .collect()
    }

    pub fn rows(&self, capture: CaptureId) -> Vec<CaptureRow> {
        let request = CapturePageRequest {
            capture,
            filter: CaptureFilter::default(),
            from: 0,
            count: 500,
            selected: None,
            step: 0,
        };
        self.client.table.page(&request).unwrap().rows
    }

    /// Waits until the latest capture has this many exchanges that have ended.
    pub async fn tapped(&self, exchanges: usize) -> Vec<CaptureRow> {
        eventually("the exchanges", async || {
            let rows = self.rows(capture_list(&self.engine).unwrap().captures.first()?.id);
            (rows.len() == exchanges && rows.iter().all(|row| row.summary.ending.is_some())).then_some(rows)
        })
        .await
    }

    /// A tap in front of this world's provider, which from now on takes any request.
    pub fn tap(&self) -> ListenerInfo {
        self.provider.overlook_rules();
        self.tap_to(&self.provider.url)
    }

    pub fn tap_to(&self, upstream: &str) -> ListenerInfo {
        start_tap(&self.engine, upstream, 0).unwrap()
    }

    /// Starts `blockstop tap` or `blockstop serve` on a free port, and returns it with its URL.
    pub async fn listen(&self, args: &[&str]) -> (tokio::process::Child, String) {
        Self::listening(self.command(&[args, &["--port", "0"]].concat())).await
    }

    pub async fn listening(mut command: tokio::process::Command) -> (tokio::process::Child, String) {
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = lines.next_line().await.unwrap().unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        (child, first.strip_prefix("Listening on ").expect(&first).split(". ").next().unwrap().to_owned())
    }

    pub fn command(&self, args: &[&str]) -> tokio::process::Command {
        let mut command = isolated(program("blockstop"), &self.home());
        command.args(args).current_dir(self.root.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `blockstop chat` with this world's provider and folder.
    pub fn chat(&self, args: &[&str]) -> tokio::process::Command {
        let connection = [
            "chat",
            "--api",
            self.dialect.name(),
            "--base-url",
            &self.provider.url,
            "--model",
            "test-model",
            "--folder",
            "folder",
        ];
        self.command(&[&connection, args].concat())
    }

    /// Everything in the data folder's files, and what is compressed in them.
    pub fn stored_bytes(&self) -> String {
        // Read by another process: closing a file here would drop SQLite's locks on it.
        let all = std::process::Command::new("find")
            .arg(self.home())
            .args(["-type", "f", "-exec", "cat", "{}", "+"])
            .output();
        let mut all = all.unwrap().stdout;
        let database = rusqlite::Connection::open(self.home().join("blockstop.db")).unwrap();
        let sql = "SELECT bytes FROM pieces WHERE compressed UNION ALL SELECT bytes FROM batches WHERE compressed";
        for packed in database.prepare(sql).unwrap().query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap() {
            zstd::stream::copy_decode(&packed.unwrap()[..], &mut all).unwrap();
        }
        String::from_utf8_lossy_owned(all)
    }
}

pub fn route(dialect: Dialect, url: &str) -> Route {
    Route::Named(Connection::new(dialect, &parse_base_url(url).unwrap(), "test-model", Some(1000)).unwrap())
}

pub async fn run(command: &mut tokio::process::Command) -> Output {
    let output = command.output().await.unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// The same command, started by a line of shell that ends in `exec`.
pub fn under(shell: &str, command: tokio::process::Command) -> tokio::process::Command {
    wrapped("bash", &["-c", &format!("{shell} \"$@\""), "bash"], command)
}

/// The same command, as the last arguments of another program.
pub fn wrapped(program: &str, args: &[&str], command: tokio::process::Command) -> tokio::process::Command {
    let (inner, mut outer) = (command.as_std(), tokio::process::Command::new(program));
    outer.args(args).arg(inner.get_program()).args(inner.get_args());
    outer.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer.current_dir(inner.get_current_dir().unwrap()).kill_on_drop(true);
    outer.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    outer
}

/// Deletes something, and ends the offer to undo that.
pub async fn delete_for_good(engine: &Engine, item: Deletable) {
    engine.trash.delete(item.clone()).await.unwrap();
    engine.trash.finish(&item).await;
    assert!(engine.trash.deletions().iter().all(|deletion| deletion.item != item));
}
