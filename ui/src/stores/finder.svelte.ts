// Whether the bar that finds text in the open chat is shown, and what was typed into it last.

import type { ConversationId } from "../backend/types/ConversationId";
import { chat } from "./chat.svelte";
import { screen } from "./screen.svelte";

class Finder {
  text: string = $state("");
  /** Grows with each Ctrl+F, which brings the focus back to the bar. */
  asked: number = $state(0);
  #openIn: ConversationId | null = $state(null);
  readonly isOpen: boolean = $derived(this.#openIn !== null && this.#openIn === screen.conversation);

  open(): void {
    if (chat.entries.length === 0) return;
    const selected = getSelection()?.toString().trim();
    if (selected && !selected.includes("\n")) this.text = selected;
    this.#openIn = screen.conversation;
    this.asked++;
  }

  close(): void {
    this.#openIn = null;
  }
}

export const finder = new Finder();
