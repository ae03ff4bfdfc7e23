// What can be done to the open conversation as a whole.

import { api } from "../backend/api";
import { platform } from "../backend/platform";
import type { ExportFormat } from "../backend/types/ExportFormat";
import { chat } from "./chat.svelte";
import { inChat } from "./chatActions";
import { openBlankChat, openChat } from "./navigation";
import { screen } from "./screen.svelte";
import { trash } from "./trash.svelte";

export function rename(title: string): void {
  void inChat((id) => api.rename({ id, title }));
}

export function togglePin(): void {
  void inChat((id) => api.pinConversation({ id, pinned: !chat.header?.pinned }));
}

export function exportConversation(format: ExportFormat): void {
  void inChat((id) => platform.save({ conversation: { id, format } }));
}

/** Goes on to its neighbour in the sidebar. */
export async function deleteConversation(): Promise<void> {
  const id = screen.conversation;
  if (id === null || chat.entries.length === 0) return;
  const at = chat.conversations.findIndex((listed) => listed.id === id);
  const neighbour = chat.conversations[at + 1] ?? chat.conversations[at - 1];
  const isDeleted = await inChat(() => trash.delete({ conversation: id }));
  if (!isDeleted || screen.conversation !== id) return;
  await (neighbour ? openChat(neighbour.id) : openBlankChat());
}
