// What the inspector is looking at. It follows the conversation until the user picks something.

import type { AttemptId } from "../backend/types/AttemptId";
import type { AttemptView } from "../backend/types/AttemptView";
import { captures } from "../capture/captures.svelte";
import { chat } from "../chat/chat.svelte";

export type Tab = "calls" | "events" | "request" | "history" | "findings";

class Focus {
  tab: Tab = $state("calls");
  picked: { attempt: AttemptId; block: number | null } | null = $state(null);
  event: number | null = $state(null);
  /** The last view fetched, which lags `attempt` for a moment. */
  view: AttemptView | null = $state.raw(null);

  /** Following, the Calls tab stays on the last calls made while a reply of plain text streams. */
  attempt: AttemptId | null = $derived.by(() => {
    if (captures.open) return captures.selected;
    const attempts = chat.head?.attempts ?? [];
    if (attempts.some(({ id }) => id === this.picked?.attempt)) return this.picked?.attempt ?? null;
    const liveCall = chat.entries.findLast(({ item }) => item.is === "call")?.attempt;
    const called = attempts.findLast(({ id, has_calls }) => has_calls || id === liveCall);
    return ((this.tab === "calls" && called) || attempts.at(-1))?.id ?? null;
  });

  /** The calls on show: the one picked or else the last, those interleaved with it, and all that are open. */
  blocks: number[] = $derived.by(() => {
    const calls = this.view?.calls ?? [];
    const picked = calls.find(({ card }) => card.block === this.picked?.block);
    const group = picked
      ? null
      : (calls.find(({ card, fault }) => card.asks ?? (captures.open && fault)) ?? calls.at(-1))?.group;
    return calls.filter((call) => call.open || call === picked || call.group === group).map(({ card }) => card.block);
  });

  show(attempt: AttemptId, tab: Tab, block: number | null = null): void {
    const hasCalls = block !== null || chat.head?.attempts.find(({ id }) => id === attempt)?.has_calls;
    this.tab = tab === "calls" && !hasCalls ? "events" : tab;
    [this.picked, this.event] = [{ attempt, block }, null];
  }

  follow(): void {
    [this.picked, this.event] = [null, null];
  }
}

export const focus = new Focus();
