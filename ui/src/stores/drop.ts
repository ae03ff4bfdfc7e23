import { api } from "../backend/api";
import type { UserFile } from "../backend/platform";
import { attach, attachPaths, inChat } from "./chatActions";
import { dialog } from "./dialog.svelte";
import { importer } from "./importer.svelte";
import { screen } from "./screen.svelte";
import { uploads } from "./uploads.svelte";

/** Attaches or imports files that were dropped on the window. In a chat, Rust tells them apart by their content. */
export async function drop(files: UserFile[], onComposer: boolean): Promise<void> {
  if (!screen.isChat || dialog.get("import")) return importer.importFiles(files);
  if (onComposer) return attach(files);
  if (files.some(({ isFromFolder }) => isFromFolder)) return importer.importFiles(files);
  await inChat((id) =>
    uploads.withPaths(files, async (paths) => {
      const sorted = await api.sortDrop({ paths });
      try {
        await attachPaths(id, sorted.attach);
      } finally {
        await importer.importPaths(sorted.import);
      }
    }),
  );
}
