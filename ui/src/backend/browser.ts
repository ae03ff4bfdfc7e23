// A tab of a browser, served by `blockstop web`. The page's address holds the secret, so every URL here is relative.

import icon from "../../../icons/icon.svg?url";
import { chooseFiles, droppedFiles } from "./browserFiles";
import { openLink } from "./browserLinks";
import type { Platform, PlatformEvents } from "./platform";
import { Socket } from "./socket";
import { download, uploadable } from "./transfers";

/** A presenter's page is enlarged as far as leaves it this width and height, whatever the screen has. */
const PRESENTED_SIZE = { width: 1120, height: 660 };

export function browser(): Platform {
  document.querySelector("link[rel=icon]")?.setAttribute("href", icon);
  const client = crypto.randomUUID().replaceAll("-", "");
  const socket = new Socket(client);
  socket.connect();
  addEventListener("pagehide", () => socket.leave());
  // Back may bring the page out of the browser's cache, just as it was left.
  addEventListener("pageshow", () => socket.connect());

  return {
    origin: location.origin,
    tabStorage: sessionStorageIfAllowed(),
    reservedKeys: ["N", "T", "W", "Q", "R", "L", "=", "-"],
    keepsContextMenu: true,
    pickFolder: null,
    request: (request) => socket.request(request),
    launchFiles: async () => [],
    pickFiles: async (title) => (await chooseFiles(title)).map((file) => uploadable(file, client)),
    save: (what) => download(what, client).then(() => true),
    openLink,
    present,
    setTheme: async () => undefined,

    listen(events) {
      socket.events = events;
      listenForDrops(events, client);
      document.addEventListener("fullscreenchange", () => {
        if (!document.fullscreenElement) events.leftFullScreen();
      });
    },
  };
}

/** A browser that blocks site data throws at the mere mention of it. */
function sessionStorageIfAllowed(): Storage | null {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/** Left to itself, a browser would open a dropped file in the page's place. */
function listenForDrops(events: PlatformEvents, client: string): void {
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", async (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    const dropped = await droppedFiles(event.dataTransfer);
    const files = dropped.map(({ file, isFromFolder }) => ({ ...uploadable(file, client), isFromFolder }));
    events.drop(files, event.clientX, event.clientY);
  });
}

/** It goes by the page and not the screen, since full screen may be refused. */
function enlarge(): void {
  const zoom = Math.min(innerWidth / PRESENTED_SIZE.width, innerHeight / PRESENTED_SIZE.height);
  document.documentElement.style.setProperty("--zoom", String(Math.max(1, zoom)));
}

async function present(on: boolean): Promise<void> {
  const page = document.documentElement;
  if (on) {
    enlarge();
    addEventListener("resize", enlarge);
  } else {
    removeEventListener("resize", enlarge);
    page.style.removeProperty("--zoom");
  }
  if (on) await page.requestFullscreen();
  else if (document.fullscreenElement) await document.exitFullscreen();
}
