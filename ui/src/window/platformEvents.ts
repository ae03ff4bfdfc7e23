// What the window does when the desktop or the browser reports something.

import type { PlatformEvents } from "../backend/platform";
import { commands } from "../stores/commands.svelte";
import { drop } from "../stores/drop";
import { importer } from "../stores/importer.svelte";
import { present, restore } from "../stores/navigation";
import { screen } from "../stores/screen.svelte";
import { server } from "../stores/server.svelte";

function isOnComposer(x: number, y: number): boolean {
  return Boolean(document.elementFromPoint(x, y)?.closest("[data-composer]"));
}

export const platformEvents: PlatformEvents = {
  command: (id) => commands.run(id),
  open: (files) => void importer.importFiles(files),
  drop: (files, x, y) => void drop(files, isOnComposer(x, y)),
  serverStatus: (status) => (server.status = status),
  forgotten: () => void restore(screen.value),
  leftFullScreen: () => present(false),
};
