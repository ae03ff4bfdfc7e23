// Another answer to one of the open chat's prompts, shown beside the answer that the chat goes on from.

import { api } from "../backend/api";
import type { ConversationId } from "../backend/types/ConversationId";
import type { Footer } from "../backend/types/Footer";
import type { MessageId } from "../backend/types/MessageId";
import { applyEdits, type ChatEntry } from "./edits";
import { screen } from "./screen.svelte";

export interface Comparison {
  conversation: ConversationId;
  prompt: MessageId;
  /** The other answer's first message. */
  reply: MessageId;
  choices: MessageId[];
  entries: ChatEntry[];
  footer: Footer | null;
}

class CurrentComparison {
  #value: Comparison | null = $state.raw(null);
  /** Counts the changes, so that an answer which comes late is dropped. */
  #changes = 0;
  readonly value: Comparison | null = $derived(this.#value?.conversation === screen.conversation ? this.#value : null);

  /** With no `wanted`, shows the latest other answer. */
  async open(conversation: ConversationId, prompt: MessageId, wanted: MessageId | null): Promise<void> {
    const change = ++this.#changes;
    const other = await api.otherAnswer({ id: conversation, prompt, wanted });
    if (change !== this.#changes) return;
    const entries: ChatEntry[] = [];
    applyEdits(entries, { length: 0, edits: other?.edits ?? [] });
    this.#value = other && {
      conversation,
      prompt,
      reply: other.reply,
      choices: other.choices,
      footer: other.footer,
      entries,
    };
  }

  close(): void {
    this.#changes++;
    this.#value = null;
  }
}

export const comparison = new CurrentComparison();
