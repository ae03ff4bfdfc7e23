//! The SQLite store, in parts by table.
//!
//! Every text but a setting is masked on its way in. Each method is one transaction, but for those that write or
//! remove something large: they take many short ones, so that nobody waits long for the store.

pub mod batch;
pub mod blobs;
pub mod capture_index;
pub mod captures;
mod checkpoint;
pub mod connections;
pub mod conversations;
mod database;
pub mod edits;
pub mod exchanges;
pub mod locks;
pub mod messages;
mod open;
pub mod recordings;
pub mod removal;
mod request_bodies;
pub mod resends;
pub mod servers;
pub mod settings;
pub mod setups;
mod tool_use;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use blockstop_recording::redact::secrets::Secrets;

use crate::changes::Changes;
use crate::error::Result;
use blobs::BlobStore;
use capture_index::CaptureIndex;
use captures::CaptureStore;
use connections::ConnectionStore;
use conversations::ConversationStore;
use database::Database;
use edits::EditStore;
use exchanges::ExchangeStore;
use locks::Locks;
use messages::MessageStore;
use recordings::RecordingStore;
use removal::Removal;
use request_bodies::RequestBodyStore;
use resends::ResendStore;
use servers::ServerStore;
use settings::SettingStore;
use setups::SetupStore;

pub struct Store {
    pub blobs: BlobStore,
    pub capture_index: CaptureIndex,
    pub captures: CaptureStore,
    pub connections: ConnectionStore,
    pub conversations: ConversationStore,
    pub edits: EditStore,
    pub exchanges: ExchangeStore,
    pub locks: Locks,
    pub messages: MessageStore,
    pub recordings: RecordingStore,
    pub removal: Removal,
    pub request_bodies: RequestBodyStore,
    pub resends: ResendStore,
    pub servers: ServerStore,
    pub settings: SettingStore,
    pub setups: SetupStore,
    /// The data folder.
    pub home: PathBuf,
    database: Arc<Database>,
}

impl Store {
    pub fn open(home: &Path, secrets: Arc<Secrets>, changes: Changes) -> Result<Self> {
        let (home, database) = Database::open(home, secrets.clone(), changes.clone())?;
        let store = Self::over(home, Arc::new(database));
        if store.removal.has_unfinished_removals()? {
            // If this fails or is cut short too, the next removal or the next start takes it up.
            let own = Removal { database: Arc::new(Database::open(&store.home, secrets, changes)?.1) };
            let _ = std::thread::Builder::new().name("removal".into()).spawn(move || own.finish_removals());
        }
        Ok(store)
    }

    /// Whether another process has written since the last call.
    pub fn was_written_by_others(&self) -> Result<bool> {
        self.database.was_written_by_others()
    }

    fn over(home: PathBuf, database: Arc<Database>) -> Self {
        let shared = || database.clone();
        let locks = Locks { home: home.clone() };
        let blobs = BlobStore { database: shared() };
        let settings = SettingStore { database: shared() };
        let request_bodies = RequestBodyStore { database: shared() };
        let messages = MessageStore { database: shared(), blobs: blobs.clone() };
        let recordings = RecordingStore { database: shared(), request_bodies: request_bodies.clone() };
        let exchanges = ExchangeStore {
            database: shared(),
            messages: messages.clone(),
            recordings: recordings.clone(),
            request_bodies: request_bodies.clone(),
        };
        let captures = CaptureStore {
            database: shared(),
            locks: locks.clone(),
            exchanges: exchanges.clone(),
            recordings: recordings.clone(),
            request_bodies: request_bodies.clone(),
        };
        Self {
            resends: ResendStore { database: shared(), captures: captures.clone() },
            captures,
            capture_index: CaptureIndex { database: shared() },
            connections: ConnectionStore { database: shared() },
            conversations: ConversationStore { database: shared() },
            edits: EditStore { database: shared(), settings: settings.clone() },
            removal: Removal { database: shared() },
            servers: ServerStore { database: shared() },
            setups: SetupStore { database: shared() },
            blobs,
            exchanges,
            locks,
            messages,
            recordings,
            request_bodies,
            settings,
            home,
            database,
        }
    }
}
