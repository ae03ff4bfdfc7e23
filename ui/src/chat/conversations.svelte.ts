// What can be done to the open conversation as a whole.

import { api } from "../backend/api";
import { reporting } from "../backend/problem.svelte";
import type { ConversationId } from "../backend/types/ConversationId";
import type { Format } from "../backend/types/Format";
import { chat } from "./chat.svelte";

const UNDO_MS = 20_000;

class Conversations {
  renaming: boolean = $state(false);
  /** The one that was just deleted, while that can be undone. */
  deleted: { id: ConversationId; title: string } | null = $state.raw(null);
  #timer: ReturnType<typeof setTimeout> | undefined;

  step(by: number): void {
    const next = chat.conversations[chat.conversations.findIndex(({ id }) => id === chat.head?.id) + by];
    if (next) void chat.open(next.id);
  }

  rename(title: string): void {
    if (this.renaming && title.trim() && title !== chat.head?.title) void chat.act((id) => api.rename(id, title));
    this.renaming = false;
  }

  togglePin(): void {
    void chat.act((id) => api.pinConversation(id, !chat.head?.pinned));
  }

  export(format: Format): void {
    const name = `${chat.head?.title.slice(0, 60) || "chat"}.${format === "markdown" ? "md" : format}`;
    void chat.act((id) => api.export(id, format, name));
  }

  async remove(): Promise<void> {
    const head = chat.head;
    if (!head || chat.entries.length === 0) return;
    const at = chat.conversations.findIndex(({ id }) => id === head.id);
    const neighbour = chat.conversations[at + 1] ?? chat.conversations[at - 1];
    if (!(await chat.act(api.deleteConversation))) return;
    this.settle();
    [this.deleted, this.#timer] = [{ id: head.id, title: head.title }, setTimeout(() => this.settle(), UNDO_MS)];
    await (neighbour ? chat.open(neighbour.id) : chat.openBlank());
  }

  undo(): void {
    const id = this.#take();
    if (id !== undefined) void reporting(() => api.undelete(id).then(() => chat.open(id)));
  }

  /** Ends the offer to undo. */
  settle(): void {
    const id = this.#take();
    if (id !== undefined) void reporting(() => api.purge(id));
  }

  #take(): ConversationId | undefined {
    const id = this.deleted?.id;
    clearTimeout(this.#timer);
    this.deleted = null;
    return id;
  }
}

export const conversations = new Conversations();
