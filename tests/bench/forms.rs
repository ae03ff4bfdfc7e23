//! Logs and prints on the command line, beside the same events as a plain stream.

use blockstop_wire::Dialect;

use crate::measure::{call, cost};
use crate::support::print::{events, forms};
use crate::support::world::World;

const LOG_BYTES: usize = 200_000_000;

pub async fn run() {
    let world = World::new().await;
    let inspect = async |name: &str, text: &[u8], runs| {
        world.put("file", text);
        let took = cost(runs, || world.command(&["inspect", "--json", "folder/file"])).await;
        println!("inspect, {name}, {:.2} MB: {took}", text.len() as f64 / 1e6);
    };
    for bytes in [200, 200_000] {
        let stream = call("string", bytes).speak(Dialect::OpenaiChat).bytes();
        inspect("a stream", &stream, 5).await;
        for (name, text) in forms(&events(&stream)) {
            inspect(name, text.as_bytes(), 5).await;
        }
    }
    for (name, bytes) in [("a log of many replies", 2000), ("a log of long replies", 13_500_000)] {
        let stream = String::from_utf8(call("string", bytes).speak(Dialect::Anthropic).bytes()).unwrap();
        let log: String = stream.lines().map(|line| format!("api-1  | 09:00:00 {line}\n")).collect();
        inspect(name, log.repeat(LOG_BYTES.div_ceil(log.len())).as_bytes(), 1).await;
    }
}
