import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./style/tokens.css";
import "./style/base.css";

import { mount } from "svelte";

import { desktop, isTauri } from "./backend/desktop";
import { platform, setPlatform } from "./backend/platform";
import { appearance } from "./stores/appearance.svelte";
import { commands } from "./stores/commands.svelte";
import { composer } from "./stores/composer.svelte";
import { importer } from "./stores/importer.svelte";
import { restore } from "./stores/navigation";
import { panes } from "./stores/panes.svelte";
import { screen } from "./stores/screen.svelte";
import { pause } from "./timing/pause";
import App from "./window/App.svelte";
import { lazy, loadFont } from "./window/lazyParts.svelte";
import { platformEvents } from "./window/platformEvents";

/** The first paint waits this long for what it shows. A store that is busy must not leave the window blank. */
const PATIENCE_MS = 300;

async function start(): Promise<void> {
  setPlatform(isTauri() ? desktop() : (await import("./backend/browser")).browser());
  composer.recover();
  const ready = Promise.allSettled([
    restore(screen.kept()),
    commands.load(),
    panes.load(),
    appearance.load(),
    loadFont("--sans"),
  ]);
  await Promise.race([ready, pause(PATIENCE_MS)]);
  mount(App, { target: document.body });
  platform.listen(platformEvents);
  await lazy.load();
  await ready;
  await importer.importFiles(await platform.launchFiles());
}

void start();
