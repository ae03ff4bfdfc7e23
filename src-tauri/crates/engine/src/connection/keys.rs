//! Keys live in the system keychain or, where there is none, in memory. Each is filed under the host
//! it was given for, so it cannot follow a connection to another one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use keyring::Entry;
use parking_lot::Mutex;

use super::Secrets;
use crate::{ConnectionId, Error, Result};

const SERVICE: &str = "Blockstop";

pub(crate) struct Keys {
    /// Keeps the keys of different data folders apart.
    home: String,
    held: Mutex<HashMap<String, String>>,
    pub secrets: Arc<Secrets>,
}

impl Keys {
    pub fn new(home: &Path, secrets: Arc<Secrets>) -> Self {
        Self { home: home.display().to_string(), held: Mutex::default(), secrets }
    }

    pub async fn has_keychain() -> bool {
        tokio::task::spawn_blocking(|| Entry::store_status().is_ok()).await.unwrap_or(false)
    }

    pub fn is_held(&self, id: ConnectionId, host: &str) -> bool {
        self.held.lock().contains_key(&self.account(id, host))
    }

    /// Asks the keychain only if the key is known to be there, since asking may open a dialog.
    pub async fn get(&self, id: ConnectionId, host: &str, in_keychain: bool) -> Result<Option<String>> {
        let account = self.account(id, host);
        let held = self.held.lock().get(&account).cloned();
        if held.is_some() || !in_keychain {
            return Ok(held);
        }
        let key = with_entry(account.clone(), |entry| entry.get_password()).await.map_err(Error::Keychain)?;
        self.hold(account, &key);
        Ok(Some(key))
    }

    /// Returns whether the keychain took it. If not, it lasts until the program ends.
    pub async fn set(&self, id: ConnectionId, host: &str, key: String) -> bool {
        let account = self.account(id, host);
        self.hold(account.clone(), &key);
        with_entry(account, move |entry| entry.set_password(&key)).await.is_ok()
    }

    pub async fn clear(&self, id: ConnectionId, host: &str, in_keychain: bool) {
        let account = self.account(id, host);
        self.held.lock().remove(&account);
        if in_keychain {
            // If this fails the entry stays in the keychain, where nothing will ask for it again.
            let _ = with_entry(account, |entry| entry.delete_credential()).await;
        }
    }

    fn hold(&self, account: String, key: &str) {
        self.secrets.learn(key);
        self.held.lock().insert(account, key.to_owned());
    }

    fn account(&self, id: ConnectionId, host: &str) -> String {
        format!("{host} (connection {id} in {})", self.home)
    }
}

async fn with_entry<T: Send + 'static>(
    account: String,
    act: impl FnOnce(Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let done = tokio::task::spawn_blocking(move || Entry::new(SERVICE, &account).and_then(act)).await;
    done.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
}

pub fn from_environment(variable: &str) -> Option<String> {
    Some(std::env::var(variable).ok()?.trim().to_owned()).filter(|key| !key.is_empty())
}

pub fn check(key: &str) -> Result<()> {
    if key.bytes().all(|byte| byte.is_ascii_graphic()) { Ok(()) } else { Err(Error::MalformedKey) }
}
