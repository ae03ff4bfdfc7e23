//! The loopback servers that the user starts: taps, which record another program's traffic, and replays.

pub mod listener;
pub mod replay;
pub mod tap;

use parking_lot::Mutex;

use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::net::client::HttpClients;
use crate::net::faults::{FaultInjector, Faults};
use listener::{Listener, ListenerInfo};
use tap::recorder::RecorderTargets;
use tap::reporter::TapEvent;
use tap::{TapPlan, start_tap};

pub struct Listeners {
    changes: Changes,
    targets: RecorderTargets,
    clients: HttpClients,
    /// Those that run until they are stopped here.
    kept: Mutex<Vec<Listener>>,
}

impl Listeners {
    pub(crate) fn new(changes: Changes, targets: RecorderTargets, clients: HttpClients) -> Self {
        Self { changes, targets, clients, kept: Default::default() }
    }

    /// It runs until it is dropped, unless it is given to [`Self::keep`].
    pub fn tap(
        &self,
        upstream: &str,
        port: u16,
        injector: FaultInjector,
        tell: impl Fn(TapEvent) + Send + 'static,
    ) -> Result<Listener> {
        self.tap_as_planned(TapPlan::to(upstream)?, port, injector, tell)
    }

    pub fn tap_as_planned(
        &self,
        plan: TapPlan,
        port: u16,
        injector: FaultInjector,
        tell: impl Fn(TapEvent) + Send + 'static,
    ) -> Result<Listener> {
        start_tap(self.targets.clone(), &self.clients, plan, port, injector, tell)
    }

    /// Keeps it running until [`Self::stop`].
    pub fn keep(&self, listener: Listener) -> ListenerInfo {
        let about = listener.about();
        self.kept.lock().push(listener);
        self.changes.announce_captures();
        about
    }

    pub fn list(&self) -> Vec<ListenerInfo> {
        self.kept.lock().iter().map(Listener::about).collect()
    }

    /// Stops those that `which` picks.
    pub async fn stop(&self, which: impl Fn(&ListenerInfo) -> bool) {
        let picked: Vec<_> = self.kept.lock().extract_if(.., |listener| which(&listener.about)).collect();
        for listener in picked {
            listener.stop().await;
        }
        self.changes.announce_captures();
    }

    /// One whose changes the window is told of.
    pub fn new_injector(&self) -> FaultInjector {
        FaultInjector::announcing(self.changes.clone())
    }

    /// Sets the faults for the next response of the one on `port`.
    pub fn arm(&self, port: u16, faults: Faults) -> Result<()> {
        let kept = self.kept.lock();
        kept.iter()
            .find(|listener| listener.about.port == port)
            .ok_or(Error::NotFound("tap or replay"))?
            .injector
            .arm(faults);
        Ok(())
    }
}
