// The desktop's window. This is the only file that talks to Tauri.

import { invoke } from "@tauri-apps/api/core";
import { listen, TauriEvent } from "@tauri-apps/api/event";

import type { Platform, UserFile } from "./platform";

export { isTauri } from "@tauri-apps/api/core";

interface DragDrop {
  paths: string[];
  position?: { x: number; y: number };
}

function localFile(path: string): UserFile {
  return {
    name: path.split(/[\\/]/).findLast(Boolean) ?? path,
    uploadBytes: 0,
    stage: async () => ({ path, release: async () => undefined }),
  };
}

export function desktop(): Platform {
  return {
    origin: null,
    tabStorage: null,
    reservedKeys: [],
    keepsContextMenu: false,
    pickFolder: () => invoke("pick_folder"),
    request: (request) => invoke("request", { request }),
    launchFiles: async () => (await invoke<string[]>("launch_files")).map(localFile),
    pickFiles: async (title) => (await invoke<string[]>("pick_files", { title })).map(localFile),
    save: (what) => invoke("save", { export: what }),
    openLink: (link) => invoke("open_link", { link }),
    present: (on) => invoke("present", { on }),
    setTheme: (theme) => invoke("set_theme", { theme }),

    listen(events) {
      void listen<string>("command", ({ payload }) => events.command(payload));
      void listen<string[]>("open", ({ payload }) => events.open(payload.map(localFile)));
      void listen<DragDrop>(TauriEvent.DRAG_DROP, ({ payload }) => {
        const { x, y } = payload.position ?? { x: 0, y: 0 };
        events.drop(payload.paths.map(localFile), x / devicePixelRatio, y / devicePixelRatio);
      });
    },
  };
}
