//! Exporting a player of one long input.

use blockstop_engine::importer::ImportSource;

use crate::measure::{call, cost};
use crate::support::world::{self, World};

pub async fn run() {
    let world = World::new().await;
    let input = |shape, bytes| call(shape, bytes).speak(world.dialect).bytes();
    for (name, file) in [
        ("A string of 100 KB", input("string", 100_000)),
        ("A string of 1 MB", input("string", 1_000_000)),
        ("1 MB of rows", input("rows", 1_000_000)),
    ] {
        world.put("file", file);
        world.engine.importer.import(ImportSource::Paths(vec![world.path("file")]), &|_| ()).unwrap();
        let export = || world.command(&["export", "--capture", "--format", "player"]);
        let (cost, bytes) = (cost(3, export).await, world::run(&mut export()).await.out.len());
        println!("{name}: {:.0} ms, {:.0} MB of memory, a file of {} KB", cost.millis, cost.megabytes, bytes / 1000);
    }
}
