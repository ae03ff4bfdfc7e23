//! The list of servers: adding, changing, starting and removing them. Their values go to the keychain, and no secret
//! comes back out.

use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::redact::credentials::{MASK, without_query_values};
use blockstop_wire::request::sanitize_name;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::timeout_at;
use ts_rs::TS;

use super::config::Config;
use super::oauth::{Callbacks, SignIn, forget_tokens};
use super::offers::Offers;
use super::runner::{MESSAGE_PATIENCE, ServerRunner};
use super::running::RunningCalls;
use super::server::{McpServer, ServerState, secrets_place};
use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::keychain::{EnteredSecrets, KeyOwner, Keychain};
use crate::net::client::HttpClients;
use crate::saved::options::ChatOptions;
use crate::saved::server::{RemoteTool, SavedServer, ServerForm};
use crate::store::Store;

pub struct ServerInfo {
    pub form: ServerForm,
    pub state: ServerState,
    /// Exactly what would run, while that waits for the user's consent.
    pub review: Option<String>,

    /// No keychain took its values, so they are gone when the program ends.
    pub in_memory: bool,
    pub tools: Vec<RemoteTool>,
    pub log: String,
}

#[derive(Debug, Serialize, TS)]
pub struct ImportedServers {
    pub names: Vec<String>,
    /// A sentence for each server or file that was not imported.
    pub left_out: Vec<String>,
}

pub struct McpServers {
    store: Arc<Store>,
    changes: Changes,
    keychain: Arc<Keychain>,
    clients: HttpClients,
    /// By name.
    listed: Mutex<Vec<Arc<ServerRunner>>>,
    /// Those that are deleted but can still be brought back. Nothing starts them.
    withdrawn: Mutex<Vec<Arc<ServerRunner>>>,
    /// Held while one is removed for good, so that a successor of the same name waits for that.
    erasing: tokio::sync::Mutex<()>,
    pub callbacks: Callbacks,
    pub calls: Arc<RunningCalls>,
}

impl McpServers {
    pub(crate) fn new(store: Arc<Store>, changes: Changes, keychain: Arc<Keychain>, clients: HttpClients) -> Self {
        Self {
            store,
            changes,
            keychain,
            clients,
            listed: Default::default(),
            withdrawn: Default::default(),
            erasing: Default::default(),
            callbacks: Default::default(),
            calls: Default::default(),
        }
    }

    pub(crate) fn load(&self) -> Result<()> {
        *self.listed.lock() = self.store.servers.all()?.into_iter().map(|saved| self.runner_of(saved, None)).collect();
        Ok(())
    }

    pub fn states(&self) -> Vec<(String, ServerState)> {
        self.listed.lock().iter().map(|runner| (runner.server.form.name.clone(), runner.server.state())).collect()
    }

    pub async fn describe(&self) -> Vec<ServerInfo> {
        let listed = self.listed.lock().clone();
        let mut described = Vec::new();
        for server in listed.iter().map(|runner| runner.server.clone()).collect::<Vec<_>>() {
            let state = server.state();
            let review = if state == ServerState::Unreviewed { Some(server.review().await) } else { None };
            described.push(ServerInfo {
                form: server.form.clone(),
                state,
                review,
                in_memory: self
                    .keychain
                    .is_only_in_memory(KeyOwner::Server(&server.form.name), &secrets_place(&server.form)),
                tools: server.tools.lock().clone(),
                log: server.log(),
            });
        }
        described
    }

    /// Starts a conversation's that have not been tried yet, and waits a few seconds at most. One that fails, or is still
    /// starting, says so in its state.
    pub async fn start(&self, options: &ChatOptions) {
        self.start_within(options, MESSAGE_PATIENCE).await;
    }

    /// `patience` counts from each one's start, so a server that hangs costs it only once.
    pub async fn start_within(&self, options: &ChatOptions, patience: Duration) {
        let picked = self.picked(options);
        for runner in picked.iter().filter(|runner| runner.server.state() == ServerState::Stopped) {
            runner.spawn_start();
        }
        for runner in picked {
            let state = runner.server.state();
            if let ServerState::Starting { since } = state {
                let _ = timeout_at(since + patience, runner.server.left(&state)).await;
            }
        }
    }

    /// Does not wait for the start. Starting one that was imported is agreeing to its command.
    pub async fn restart(&self, name: &str) -> Result<()> {
        let runner = self.get(name)?;
        runner.stop().await;
        runner.server.set_state(ServerState::Stopped);
        runner.server.save()?;
        runner.spawn_start();
        Ok(())
    }

    pub fn offers_of(&self, name: &str) -> Result<Offers> {
        self.get(name).map(Offers)
    }

    /// `None` if it does not ask for one. See [`SignIn::begin`] for `origin`.
    pub async fn begin_sign_in(&self, name: &str, origin: Option<&str>) -> Result<Option<SignIn>> {
        let runner = self.get(name)?;
        let ServerState::SignedOut { challenge } = runner.server.state() else { return Ok(None) };
        SignIn::begin(&runner.server, challenge, &self.callbacks, origin).await.map(Some)
    }

    pub async fn finish_sign_in(&self, name: &str, sign_in: SignIn) -> Result<()> {
        sign_in.finish().await?;
        self.restart(name).await
    }

    pub async fn sign_out(&self, name: &str) -> Result<()> {
        let runner = self.get(name)?;
        runner.stop().await;
        forget_tokens(&runner.server).await;
        Ok(())
    }

    /// Saves what the user typed, in place of the server called `replaces`.
    pub async fn save(&self, form: ServerForm, replaces: Option<&str>) -> Result<()> {
        form.check()?;
        let (form, mut entered) = split(form);
        if replaces != Some(&form.name) && self.get(&form.name).is_ok() {
            return Err(Error::Setting(format!("There is a server called {} already.", form.name)));
        }
        let before = replaces.map(|name| self.get(name)).transpose()?;
        let kept = match before.as_ref().filter(|before| secrets_place(&before.server.form) == secrets_place(&form)) {
            Some(before) => before.server.entered().await?,
            None => EnteredSecrets::default(),
        };
        for (name, value) in entered.headers.iter_mut().filter(|(_, value)| value.is_empty()) {
            let kept = kept.headers.iter().find(|(other, _)| other == name);
            value.clone_from(&kept.ok_or_else(|| Error::Setting(format!("{name} needs a value.")))?.1);
        }
        if entered.key.as_ref().is_some_and(|query| query.contains(MASK)) {
            entered.key = Some(kept.key.ok_or(Error::Setting("The URL's query needs its values again.".into()))?);
        }
        // The form does not show the values that it keeps, so saving it is no review of them.
        let reviewed = before.as_ref().is_none_or(|before| before.server.state() != ServerState::Unreviewed);
        self.put(form, entered, reviewed, before).await
    }

    /// None of them runs until the user has reviewed it. One that cannot be stored joins those that were left out.
    pub async fn import(&self, Config { forms, mut left_out }: Config) -> ImportedServers {
        let mut names = Vec::new();
        for (form, entered) in forms.into_iter().map(split) {
            let name = form.name.clone();
            if self.get(&name).is_ok() {
                left_out.push(format!("There is a server called {name} already, so it was left as it is."));
                continue;
            }
            match self.put(form, entered, false, None).await {
                Ok(()) => names.push(name),
                Err(error) => left_out.push(format!("The server \"{name}\" was not saved. {error}")),
            }
        }
        ImportedServers { names, left_out }
    }

    /// For this process alone, in place of any saved server of the same name.
    pub fn add_unsaved(&self, form: ServerForm) {
        let (form, entered) = split(form);
        self.enlist(
            self.runner_of(SavedServer { form, in_keychain: false, reviewed: true, tools: Vec::new() }, Some(entered)),
        );
    }

    pub(crate) fn picked(&self, options: &ChatOptions) -> Vec<Arc<ServerRunner>> {
        self.listed.lock().iter().filter(|runner| options.servers.contains(&runner.server.form.name)).cloned().collect()
    }

    pub(crate) async fn stop_all(&self) {
        let listed = self.listed.lock().clone();
        join_all(listed.iter().map(|runner| runner.stop())).await;
    }

    /// Stops it and takes it out of the list. All that is stored about it stays.
    pub(crate) async fn withdraw(&self, name: &str) -> Result<()> {
        let runner = take(&self.listed, name).ok_or(Error::NotFound("MCP server"))?;
        self.withdrawn.lock().push(runner.clone());
        runner.stop().await;
        Ok(())
    }

    pub(crate) fn is_withdrawn(&self, name: &str) -> bool {
        self.withdrawn.lock().iter().any(|runner| runner.server.form.name == name)
    }

    pub(crate) fn restore(&self, name: &str) {
        if let Some(runner) = take(&self.withdrawn, name) {
            self.enlist(runner);
        }
    }

    /// Removes all that is stored about a server, if one of this name has been withdrawn.
    pub(crate) async fn erase(&self, name: &str) -> Result<()> {
        let _erasing = self.erasing.lock().await;
        if !self.is_withdrawn(name) {
            return Ok(());
        }
        self.store.servers.delete(name)?;
        self.move_picks(name, None)?;
        if let Some(runner) = take(&self.withdrawn, name) {
            let server = &runner.server;
            forget_tokens(server).await;
            self.keychain.clear(KeyOwner::Server(name), &secrets_place(&server.form), server.is_in_keychain()).await;
        }
        Ok(())
    }

    fn get(&self, name: &str) -> Result<Arc<ServerRunner>> {
        self.listed
            .lock()
            .iter()
            .find(|runner| runner.server.form.name == name)
            .cloned()
            .ok_or(Error::NotFound("MCP server"))
    }

    fn runner_of(&self, saved: SavedServer, given: Option<EnteredSecrets>) -> Arc<ServerRunner> {
        let (calls, store) = (self.calls.clone(), self.store.servers.clone());
        let server = McpServer::new(saved, given, calls, store, self.keychain.clone(), self.changes.clone());
        Arc::new(ServerRunner::new(Arc::new(server), self.clients.clone()))
    }

    /// In place of any other of its name.
    fn enlist(&self, runner: Arc<ServerRunner>) {
        take(&self.listed, &runner.server.form.name);
        runner.server.set_retired(false);
        let mut listed = self.listed.lock();
        let at = listed.partition_point(|other| other.server.form.name < runner.server.form.name);
        listed.insert(at, runner);
    }

    /// Conversations know a server by name. Their picks and permissions follow it, and no successor inherits them.
    fn move_picks(&self, from: &str, to: Option<&str>) -> Result<()> {
        let prefix = |server: &str| sanitize_name(&format!("{server}__"), "");
        let (old, new) = (prefix(from), to.map(prefix));
        self.store.conversations.change_options(|options| {
            if options.servers.remove(from) {
                options.servers.extend(to.map(str::to_owned));
            }
            options.move_tools(|tool| tool.starts_with(&old), |tool| Some(tool.replacen(&old, new.as_ref()?, 1)));
        })
    }

    /// The new server and its secrets are stored before anything of `before` is removed.
    async fn put(
        &self,
        form: ServerForm,
        entered: EnteredSecrets,
        reviewed: bool,
        before: Option<Arc<ServerRunner>>,
    ) -> Result<()> {
        let (name, host) = (form.name.clone(), secrets_place(&form));
        // A deleted server gives up its name, and leaves its successor nothing.
        self.erase(&name).await?;
        self.changes.announce_captures();
        if let Some(before) = &before {
            before.stop().await;
        }
        let old = before.as_ref().map(|before| &*before.server);
        let filed =
            old.map(|old| KeyOwner::Server(&old.form.name).located_at(secrets_place(&old.form), old.is_in_keychain()));
        let save = |in_keychain| {
            let runner = self.runner_of(SavedServer { form, in_keychain, reviewed, tools: Vec::new() }, None);
            runner.server.save()?;
            self.enlist(runner);
            if let Some(old_name) = old.map(|old| &old.form.name).filter(|old_name| **old_name != name) {
                take(&self.listed, old_name);
                self.move_picks(old_name, Some(&name))?;
                self.store.servers.delete(old_name)?;
            }
            Ok(())
        };
        let saved = self.keychain.replace(filed, KeyOwner::Server(&name), &host, entered, save).await;
        // A turn may have started the old one again while the keychain was asked.
        if let Some(before) = &before {
            before.stop().await;
        }
        self.changes.announce();
        saved
    }
}

/// Takes a server out of a list, and retires it.
fn take(list: &Mutex<Vec<Arc<ServerRunner>>>, name: &str) -> Option<Arc<ServerRunner>> {
    let runner = list.lock().extract_if(.., |runner| runner.server.form.name == name).next()?;
    runner.server.set_retired(true);
    Some(runner)
}

/// The form as it may be stored, and what was taken out of it.
fn split(mut form: ServerForm) -> (ServerForm, EnteredSecrets) {
    form.name = form.name.trim().to_owned();
    let headers = form.values.iter_mut().map(|(name, value)| (name.clone(), std::mem::take(value))).collect();
    let key = form.target.split_once('?').filter(|_| form.is_http).map(|(_, query)| query.to_owned());
    form.target = if form.is_http { without_query_values(form.target.trim()) } else { form.target.trim().to_owned() };
    (form, EnteredSecrets { key, headers })
}
