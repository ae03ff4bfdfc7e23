//! One entry or file of an MCP config that cannot be used holds up no other.

use blockstop_app::servers::import_servers;
use blockstop_engine::importer::ImportSource;
use serde_json::json;

use crate::assert_holds;
use crate::support::world::{World, run};

fn put_config(world: &World) {
    let servers = json!({ "old": { "type": "sse", "url": world.provider.url }, "good": { "command": "true" } });
    world.put("mcp.json", json!({ "mcpServers": servers }).to_string());
}

#[tokio::test]
async fn an_import_takes_what_it_can_and_names_the_rest() {
    let world = World::new().await;
    put_config(&world);
    let paths = ["in.txt", "mcp.json", "mcp.json"].map(|name| world.path(name)).into();
    let imported = import_servers(&world.engine.servers, ImportSource::Paths(paths)).await.unwrap();
    assert_eq!((imported.names, world.engine.servers.states().len()), (vec!["good".into()], 1));
    assert_holds!(imported.left_out.join("\n"), "in.txt: The config is not JSON", "\"old\"", "SSE", "good already");
}

#[tokio::test]
async fn a_turn_starts_the_servers_that_it_can_and_names_the_rest() {
    let world = World::new().await;
    put_config(&world);
    let output = run(&mut world.chat(&["--mcp-config", "folder/mcp.json", "Go"])).await;
    assert_holds!(output.err, "The server \"old\" cannot be used", "Server good: true");
    assert_eq!(output.code, 0);
}
