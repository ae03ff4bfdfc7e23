// Changing the open conversation's model, folder and tools.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { OptionChange } from "../backend/types/OptionChange";
import type { SetupId } from "../backend/types/SetupId";
import { inChat } from "./chatActions";
import { dialog } from "./dialog.svelte";
import { openBlankChat } from "./navigation";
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

export function useSetup(setup: SetupId): Promise<boolean> {
  return inChat((id) => saves.run(() => api.useSetup({ id, setup })));
}

export async function startFromSetup(setup: SetupId): Promise<void> {
  if (await openBlankChat()) await useSetup(setup);
}

export function saveSetup(name: string): Promise<boolean> {
  return inChat((id) => saves.run(() => api.saveSetup({ id, name })));
}

export function pickFolder(): void {
  const { pickFolder } = platform;
  if (!pickFolder) return dialog.open({ is: "folder" });
  void inChat(async () => {
    const folder = await pickFolder();
    if (folder) await saveOption({ folder });
  });
}
