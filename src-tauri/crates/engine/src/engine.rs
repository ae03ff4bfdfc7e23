//! Opens a data folder, and gives each part of the engine the others that it needs. No part knows of this one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use blockstop_recording::redact::secrets::Secrets;

use crate::captures::Captures;
use crate::captures::budget::DiskBudget;
use crate::changes::Changes;
use crate::connections::Connections;
use crate::conversations::Conversations;
use crate::conversations::attachments::Attachments;
use crate::conversations::edits::Editing;
use crate::demos::library::DemoLibrary;
use crate::demos::maker::DemoMaker;
use crate::error::{Error, Result};
use crate::exchanges::Exchanges;
use crate::external_writes::ExternalWrites;
use crate::importer::Importer;
use crate::keychain::Keychain;
use crate::listeners::Listeners;
use crate::listeners::tap::recorder::RecorderTargets;
use crate::log::start_logging;
use crate::mcp::servers::McpServers;
use crate::net::client::HttpClients;
use crate::net::faults::FaultInjector;
use crate::next_request::RequestEncoder;
use crate::probe::Prober;
use crate::resends::Resends;
use crate::setups::Setups;
use crate::store::Store;
use crate::tools::Tools;
use crate::tools::mocks::MockTools;
use crate::trash::Trash;
use crate::turns::Turns;
use crate::window::WindowState;

pub struct Engine {
    /// The data folder.
    pub home: PathBuf,
    pub changes: Changes,
    pub attachments: Arc<Attachments>,
    pub budget: Arc<DiskBudget>,
    pub captures: Arc<Captures>,
    pub connections: Arc<Connections>,
    pub conversations: Arc<Conversations>,
    pub demo_maker: DemoMaker,
    pub demos: Arc<DemoLibrary>,
    pub editing: Arc<Editing>,
    pub exchanges: Arc<Exchanges>,
    pub external_writes: Arc<ExternalWrites>,
    pub importer: Importer,
    pub listeners: Arc<Listeners>,
    pub mocks: Arc<MockTools>,
    pub prober: Prober,
    pub requests: Arc<RequestEncoder>,
    pub resends: Arc<Resends>,
    pub servers: Arc<McpServers>,
    pub setups: Arc<Setups>,
    pub tools: Arc<Tools>,
    pub trash: Arc<Trash>,
    pub turns: Arc<Turns>,
    pub window: WindowState,
}

impl Engine {
    /// Opens the data in `BLOCKSTOP_HOME`, or else in the system's place for application data, and logs there.
    pub fn open_default() -> Result<Arc<Self>> {
        let moved = std::env::var_os("BLOCKSTOP_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = moved.or_else(|| Some(dirs::data_local_dir()?.join("blockstop"))).ok_or(Error::NoHome)?;
        start_logging(&home);
        Self::open(&home).inspect_err(|error| tracing::error!(error = <&str>::from(error), "the store did not open"))
    }

    pub fn open(home: &Path) -> Result<Arc<Self>> {
        let secrets = Arc::new(Secrets::from_environment());
        let changes = Changes::default();
        let engine = Self::over(Arc::new(Store::open(home, secrets.clone(), changes.clone())?), secrets, changes);
        engine.servers.load()?;
        engine.external_writes.refresh()?;
        engine.conversations.purge_forgotten()?;
        Ok(Arc::new(engine))
    }

    /// Ends every turn, leaving each call answered, and every tap, replay, resend, MCP server and offer to undo.
    pub async fn quit(&self) {
        self.turns.quit().await;
        tokio::join!(self.listeners.stop(|_| true), self.resends.stop(|_| true), self.servers.stop_all());
        self.trash.empty().await;
    }

    /// Each part is made from those above it.
    fn over(store: Arc<Store>, secrets: Arc<Secrets>, changes: Changes) -> Self {
        let keychain = Arc::new(Keychain::new(&store.home, secrets.clone()));
        let clients = HttpClients::default();
        let exchanges = Arc::new(Exchanges::new(store.clone()));
        let connections = Arc::new(Connections::new(store.clone(), changes.clone(), keychain.clone(), clients.clone()));
        let servers = Arc::new(McpServers::new(store.clone(), changes.clone(), keychain, clients.clone()));
        let mocks = Arc::new(MockTools::new(store.clone(), changes.clone()));
        let tools = Arc::new(Tools::new(store.clone(), secrets.clone(), mocks.clone(), servers.clone()));
        let conversations = Arc::new(Conversations::new(store.clone(), connections.clone(), exchanges.clone()));
        let attachments = Arc::new(Attachments::new(store.clone(), connections.clone()));
        let editing = Arc::new(Editing::new(store.clone()));
        let requests = Arc::new(RequestEncoder::new(store.clone(), connections.clone(), tools.clone()));
        let turns = Arc::new(Turns {
            store: store.clone(),
            changes: changes.clone(),
            connections: connections.clone(),
            attachments: attachments.clone(),
            editing: editing.clone(),
            exchanges: exchanges.clone(),
            requests: requests.clone(),
            tools: tools.clone(),
            injector: FaultInjector::announcing(changes.clone()),
            running: Default::default(),
        });
        let captures = Arc::new(Captures::new(store.clone(), changes.clone(), exchanges.clone()));
        let budget = Arc::new(DiskBudget::new(store.clone()));
        let targets = RecorderTargets {
            store: store.clone(),
            changes: changes.clone(),
            secrets: secrets.clone(),
            exchanges: exchanges.clone(),
            captures: captures.clone(),
            budget: budget.clone(),
        };
        let listeners = Arc::new(Listeners::new(changes.clone(), targets, clients));
        let resends = Arc::new(Resends {
            store: store.clone(),
            changes: changes.clone(),
            connections: connections.clone(),
            exchanges: exchanges.clone(),
            captures: captures.clone(),
            batches: Default::default(),
        });
        let demos = Arc::new(DemoLibrary::new(store.home.join("demos")));
        let setups = Arc::new(Setups::new(store.clone()));
        let trash = Arc::new(Trash {
            changes: changes.clone(),
            conversations: conversations.clone(),
            turns: turns.clone(),
            captures: captures.clone(),
            listeners: listeners.clone(),
            resends: resends.clone(),
            connections: connections.clone(),
            servers: servers.clone(),
            mocks: mocks.clone(),
            demos: demos.clone(),
            setups: setups.clone(),
            entries: Default::default(),
            removing: Default::default(),
        });
        let external_writes =
            ExternalWrites::new(store.clone(), changes.clone(), exchanges.clone(), turns.clone(), captures.clone());
        Self {
            home: store.home.clone(),
            demo_maker: DemoMaker::new(store.clone()),
            external_writes: Arc::new(external_writes),
            importer: Importer::new(store.clone(), conversations.clone(), changes.clone()),
            prober: Prober::new(secrets, connections.clone(), conversations.clone(), tools.clone(), requests.clone()),
            window: WindowState::new(store),
            changes,
            attachments,
            budget,
            captures,
            connections,
            conversations,
            demos,
            editing,
            exchanges,
            listeners,
            mocks,
            requests,
            resends,
            servers,
            setups,
            tools,
            trash,
            turns,
        }
    }
}
