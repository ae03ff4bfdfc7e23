// A mirror of the deletes that can still be undone. Rust keeps them, and ends each one's offer.

import { api } from "../backend/api";
import type { CaptureId } from "../backend/types/CaptureId";
import type { Deletable } from "../backend/types/Deletable";
import type { Deletion } from "../backend/types/Deletion";
import { leaveDeletedChat, openChat, refreshCaptures, showCapture } from "./navigation";
import { reporting } from "./problem.svelte";
import { screen } from "./screen.svelte";

class Trash {
  /** Oldest first. */
  deletions: Deletion[] = $state.raw([]);
  /** Grows when something has gone or come back, which is when its list must be read again. */
  revision: number = $state(0);
  readonly last: Deletable | undefined = $derived(this.deletions.findLast(({ failure }) => failure === null)?.item);
  #loaded: string | null = "[]";
  /** The last thing that this page deleted, and so leaves by itself. */
  #own: Deletable | null = null;

  async load(): Promise<void> {
    const deletions = await api.deletions({});
    if (JSON.stringify(deletions) === this.#loaded) return;
    this.deletions = deletions;
    this.#loaded = JSON.stringify(deletions);
    this.revision++;
    const isOpenDeleted = deletions.some(({ item, failure }) => failure === null && isOpenChat(item));
    if (isOpenDeleted && !isOpenChat(this.#own)) await leaveDeletedChat();
  }

  /** Rejects with the reason if it cannot be deleted. */
  async delete(item: Deletable): Promise<void> {
    this.#own = item;
    await api.delete({ item });
    await this.load();
  }

  deleteCapture(capture: CaptureId): Promise<boolean> {
    return reporting(async () => {
      await this.delete({ capture });
      await refreshCaptures();
    });
  }

  async undo(item: Deletable): Promise<void> {
    this.#withdraw(item);
    const isBack = await reporting(() => api.undoDelete({ item }).finally(() => this.load()));
    if (!isBack) return;
    this.#own = null;
    if ("conversation" in item) {
      await openChat(item.conversation);
    } else if ("capture" in item) {
      await refreshCaptures();
      showCapture(item.capture);
    }
  }

  async undoLast(): Promise<void> {
    if (this.last) await this.undo(this.last);
  }

  dismiss(item: Deletable): void {
    this.#withdraw(item);
    void reporting(() => api.finishDelete({ item }).finally(() => this.load()));
  }

  /** Takes the offer off the screen at once, so that a quick second Ctrl+Z gets the one before it. */
  #withdraw(item: Deletable): void {
    this.deletions = this.deletions.filter((deletion) => deletion.item !== item);
    this.#loaded = null;
  }
}

function isOpenChat(item: Deletable | null): boolean {
  return item !== null && "conversation" in item && item.conversation === screen.conversation;
}

export const trash = new Trash();
