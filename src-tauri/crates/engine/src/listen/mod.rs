//! The loopback servers that the user starts: taps, which record another program's traffic, and replays.

pub(crate) mod loopback;
mod replay;
mod tap;

use blockstop_wire::Dialect;
use serde::Serialize;
use ts_rs::TS;
use url::Url;

pub use replay::{Played, replay};
pub use tap::News;

use crate::fault::{Faults, Injector};
use crate::{CaptureId, Engine, Error, Result};
use loopback::Server;

pub struct Listener {
    server: Server,
    injector: Injector,
    about: Listening,
    /// A tap's recorder, which ends once it has stored all that it was sent.
    recorder: Option<std::thread::JoinHandle<()>>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(export)]
pub struct Listening {
    pub port: u16,
    pub url: String,
    /// Such as `Forwards to https://…`.
    pub does: String,
    /// For each SDK that it suits, the setting that points that SDK at it.
    pub settings: Vec<(&'static str, String)>,
    /// Where a tap records.
    pub capture: Option<CaptureId>,
    pub armed: Option<String>,
}

impl Listener {
    /// `path` is what a base URL needs after the port, where that is known.
    fn new(server: Server, injector: Injector, does: String, dialects: &[Dialect], path: &str) -> Self {
        let mut settings: Vec<_> = (if dialects.is_empty() { &Dialect::ALL } else { dialects })
            .iter()
            .map(|dialect| {
                let vendor = dialect.vendor();
                let usual = Url::parse(vendor.base_url).map(|url| url.path().to_owned()).unwrap_or_default();
                let path = if path.is_empty() { usual.trim_end_matches('/') } else { path };
                let url = shlex::try_quote(&format!("{}{path}", server.url())).unwrap_or_default().into_owned();
                (vendor.name, format!("{}={url}", vendor.url_variable))
            })
            .collect();
        settings.dedup();
        let about =
            Listening { port: server.address.port(), url: server.url(), does, settings, capture: None, armed: None };
        Self { server, injector, about, recorder: None }
    }

    pub fn about(&self) -> Listening {
        Listening { armed: self.injector.armed().map(|faults| faults.describe()), ..self.about.clone() }
    }

    pub async fn stop(self) {
        self.server.close().await;
        if let Some(recorder) = self.recorder {
            let _ = tokio::task::spawn_blocking(|| recorder.join()).await;
        }
    }
}

impl Engine {
    /// Keeps it running until [`Self::stop_listener`] or [`Self::quit`].
    pub fn keep_listener(&self, listener: Listener) -> Listening {
        let about = listener.about();
        self.listeners.lock().push(listener);
        self.store.announce_captures();
        about
    }

    pub fn listeners(&self) -> Vec<Listening> {
        self.listeners.lock().iter().map(Listener::about).collect()
    }

    /// Stops those that `which` picks.
    pub async fn stop_listeners(&self, which: impl Fn(&Listening) -> bool) {
        let picked: Vec<_> = self.listeners.lock().extract_if(.., |listener| which(&listener.about)).collect();
        for listener in picked {
            listener.stop().await;
        }
        self.store.announce_captures();
    }

    /// Sets the faults for the next response of the listener on `port`, or else of any chat.
    pub fn arm(&self, port: Option<u16>, faults: Faults) -> Result<()> {
        let of_listener = |port| {
            let listeners = self.listeners.lock();
            let found = listeners.iter().find(|listener| listener.about.port == port);
            found.map(|listener| listener.injector.clone()).ok_or(Error::NotFound("tap or replay"))
        };
        port.map_or(Ok(self.injector.clone()), of_listener)?.arm(faults);
        Ok(())
    }

    /// One whose changes the window is told of.
    pub fn new_injector(&self) -> Injector {
        Injector::telling(self.store.announcer())
    }
}
