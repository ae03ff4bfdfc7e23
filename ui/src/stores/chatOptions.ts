// Changing the open conversation's model, folder and tools.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { OptionChange } from "../backend/types/OptionChange";
import { inChat } from "./chatActions";
import { dialog } from "./dialog.svelte";
import { saves } from "./saves";
import { screen } from "./screen.svelte";

/** Rejects with the reason. */
export async function saveOption(change: OptionChange): Promise<void> {
  const id = screen.conversation;
  if (id !== null) await saves.run(() => api.changeOption({ id, change }));
}

export function changeOption(change: OptionChange): void {
  void inChat(() => saveOption(change));
}

export function pickFolder(): void {
  const { pickFolder } = platform;
  if (!pickFolder) return dialog.open({ is: "folder" });
  void inChat(async () => {
    const folder = await pickFolder();
    if (folder) await saveOption({ folder });
  });
}
