import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./style/tokens.css";
import "./style/base.css";

import { mount } from "svelte";

import App from "./App.svelte";
import { api } from "./backend/api";
import { captures } from "./capture/captures.svelte";
import { chat } from "./chat/chat.svelte";
import { commands } from "./window/commands.svelte";
import { font, later } from "./window/later.svelte";
import { panes } from "./window/layout.svelte";

async function start(): Promise<void> {
  const [[items, files]] = await Promise.all([api.start(), chat.open(), panes.load(), font("--sans")]);
  commands.items = items;
  mount(App, { target: document.body });
  captures.importFiles(files);
  await later.load();
}

void start();
