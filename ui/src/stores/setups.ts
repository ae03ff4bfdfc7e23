// Saving the open conversation's options as a set-up, and giving it one's.

import { SvelteMap } from "svelte/reactivity";

import { api } from "../backend/api";
import type { ConversationId } from "../backend/types/ConversationId";
import type { SetupId } from "../backend/types/SetupId";
import { inChat } from "./chatActions";
import { saveOption } from "./chatOptions";
import { openBlankChat } from "./navigation";
import { saves } from "./saves";

/** The system prompts that a set-up has replaced, and that are kept nowhere else. */
export const replacedPrompts = new SvelteMap<ConversationId, string>();

export function useSetup(setup: SetupId): Promise<boolean> {
  return inChat(async (id) => {
    const replaced = await saves.run(() => api.useSetup({ id, setup }));
    if (replaced !== null) replacedPrompts.set(id, replaced);
  });
}

export function restorePrompt(): void {
  void inChat(async (id) => {
    const system = replacedPrompts.get(id);
    if (system !== undefined) await saveOption({ system });
    replacedPrompts.delete(id);
  });
}

export async function startFromSetup(setup: SetupId): Promise<void> {
  if (await openBlankChat()) await useSetup(setup);
}

export function saveSetup(name: string): Promise<boolean> {
  return inChat((id) => saves.run(() => api.saveSetup({ id, name })));
}
