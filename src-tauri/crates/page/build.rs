//! Builds the UI, which plain Cargo would skip.

use std::error::Error;
use std::fs;
use std::process::Command;

const UI: &str = "../../../ui";

fn main() -> Result<(), Box<dyn Error>> {
    for source in [
        "src",
        "index.html",
        "player.html",
        "pack.ts",
        "package.json",
        "package-lock.json",
        "vite.config.ts",
        "vite.player.config.ts",
    ] {
        println!("cargo::rerun-if-changed={UI}/{source}");
    }
    let modified = |path: &str| fs::metadata(format!("{UI}/{path}")).and_then(|found| found.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])?;
    Ok(())
}

fn npm(args: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(args).current_dir(UI).status();
    let status = status.map_err(|error| format!("npm cannot be run ({error}); the UI needs Node.js 26 or newer"))?;
    if status.success() { Ok(()) } else { Err(format!("`npm {}` failed in ui/", args.join(" "))) }
}
