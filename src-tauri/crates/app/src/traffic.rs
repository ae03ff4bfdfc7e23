//! Captures, taps, replays and faults, as the sidebar shows and starts them.

use blockstop_engine::Engine;
use blockstop_engine::base_url::parse_base_url;
use blockstop_engine::error::Result;
use blockstop_engine::listeners::listener::ListenerInfo;
use blockstop_engine::listeners::replay::replay;
use blockstop_engine::net::faults::Faults;
use blockstop_engine::saved::capture::{Capture, RecordingSet};
use blockstop_wire::Dialect;
use serde::Serialize;
use ts_rs::TS;

pub const TAP_PORT: u16 = 8788;
pub const REPLAY_PORT: u16 = 8789;

/// All that the sidebar shows beside conversations.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct CaptureList {
    /// Latest first.
    pub captures: Vec<Capture>,
    pub listeners: Vec<ListenerInfo>,
    /// The faults that await a chat's next reply.
    pub armed: Option<String>,
}

/// What the forms for a tap and a replay start from.
#[derive(Debug, Serialize, TS)]
pub struct ListenDefaults {
    pub upstreams: Vec<Upstream>,
    pub tap_port: u16,
    pub replay_port: u16,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct Upstream {
    pub vendor: &'static str,
    pub url: &'static str,
}

pub fn listen_defaults() -> ListenDefaults {
    let mut upstreams = Vec::new();
    for vendor in Dialect::ALL.map(|dialect| dialect.vendor()) {
        let upstream = Upstream { vendor: vendor.name, url: vendor.base_url };
        if !upstreams.contains(&upstream) {
            upstreams.push(upstream);
        }
    }
    ListenDefaults { upstreams, tap_port: TAP_PORT, replay_port: REPLAY_PORT }
}

/// What the user should know before tapping this server.
pub fn upstream_advice(upstream: &str) -> Option<String> {
    let host = parse_base_url(upstream).ok()?.origin().ascii_serialization();
    let vendors = Dialect::ALL.map(|dialect| dialect.vendor());
    let signer = vendors.into_iter().find(|vendor| vendor.uses_aws_signing && (vendor.owns)(&host))?.name;
    Some(format!(
        "A {signer} API key passes as it is. A signed request is signed again if the program uses the AWS credentials \
         that Blockstop has, from its environment or profile."
    ))
}

pub fn capture_list(engine: &Engine) -> Result<CaptureList> {
    let armed = engine.turns.injector.armed().map(|faults| faults.describe());
    Ok(CaptureList { captures: engine.captures.list()?, listeners: engine.listeners.list(), armed })
}

pub fn start_tap(Engine { listeners, .. }: &Engine, upstream: &str, port: u16) -> Result<ListenerInfo> {
    Ok(listeners.keep(listeners.tap(upstream, port, listeners.new_injector(), drop)?))
}

pub fn start_replay(
    Engine { listeners, exchanges, .. }: &Engine,
    which: RecordingSet,
    port: u16,
    speed: f64,
) -> Result<ListenerInfo> {
    Ok(listeners.keep(replay(exchanges.playbacks(which)?, port, speed, listeners.new_injector(), |_, _| ())?))
}

/// Sets the faults for the next response of the listener on `port`, or else of any chat.
pub fn arm(engine: &Engine, port: Option<u16>, faults: Faults) -> Result<()> {
    match port {
        Some(port) => engine.listeners.arm(port, faults)?,
        None => engine.turns.injector.arm(faults),
    }
    Ok(())
}
