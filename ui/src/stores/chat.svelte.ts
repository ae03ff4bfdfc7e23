// A mirror of the open conversation, kept up to date by patches. Rust owns the state, so a reload only has to watch
// the conversation again.

import { api } from "../backend/api";
import { isNotFound, messageOf } from "../backend/error";
import type { ConversationId } from "../backend/types/ConversationId";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { ChatHeader } from "../backend/types/ChatHeader";
import type { InspectRequest } from "../backend/types/InspectRequest";
import type { InspectResponse } from "../backend/types/InspectResponse";
import type { ConversationRow } from "../backend/types/ConversationRow";
import type { MessageId } from "../backend/types/MessageId";
import type { MessageWindow } from "../backend/types/MessageWindow";
import type { Patch } from "../backend/types/Patch";
import type { Phase } from "../backend/types/Phase";
import type { ScrollPosition } from "../backend/types/ScrollPosition";
import { painted } from "../timing/painted";
import { pause, RETRY_MS } from "../timing/pause";
import { applyEdits, type ChatEntry, isLarge } from "./edits";
import { problem } from "./problem.svelte";
import { screen } from "./screen.svelte";

const FIRST_LISTED = 60;
const MORE_LISTED = 240;
/** A frame at 60 Hz. Where nothing caps the rate, drawing more often would only heat the machine. */
const PATCH_MS = 16;
/** Past this many, going to the end lets go of the oldest, which scrolling up brings back. */
const MOST_ENTRIES = 56;

/** A request of the inspector's, and what shows its answer. */
export interface PendingInspect {
  request: InspectRequest;
  show(response: InspectResponse): void;
}

/** Each is a new object, so that asking for the same place again scrolls there again. A null place is the end. */
interface ScrollTarget {
  place: ScrollPosition | null;
}

class Chat {
  header: ChatHeader | null = $state.raw(null);
  entries: ChatEntry[] = $state([]);
  conversations: ConversationRow[] = $state.raw([]);
  busy: ConversationId[] = $state.raw([]);
  /** Those of them that wait for the user. */
  asking: ConversationId[] = $state.raw([]);
  phase: Phase = $state.raw({ is: "idle" });
  live: ExchangeId | null = $state(null);
  /** Grows with every patch. */
  revision: number = $state(0);
  /** Changes when captures, taps or armed faults do. */
  capturesRevision: number | null = $state(null);
  /** Grows with every message sent and every retry. */
  turnsStarted: number = $state(0);
  scrollTarget: ScrollTarget = $state.raw({ place: null });
  /** The message that a search led to. */
  found: MessageId | null = $state(null);
  /** How many conversations the sidebar has asked for. */
  listed: number = $state(FIRST_LISTED);

  /** What the inspector wants answered along with the next patch, which saves a round trip and a paint. */
  pendingInspect: () => PendingInspect | null = () => null;
  /** Hears that something which the conversation needs is gone, which may be the conversation itself. */
  onNotFound: () => void = () => undefined;

  /** Counts the update loops. A patch for an earlier one may still be on its way. */
  #loops = 0;
  /** The messages that are mirrored. */
  #range: MessageWindow = { from: null, to: null };
  /** Those on the screen are from an earlier range, so their ends are not where to go on from. */
  #isJumping = false;
  #lastSaveProblem: string | null = null;

  /** Mirrors the screen's conversation around `place`, and scrolls there. */
  watchAt(place: ScrollPosition | null): void {
    const message = place?.[0] ?? null;
    this.#watch({ from: message, to: message }, { place });
  }

  /** Has everything sent again, and leaves the scrolling alone. */
  reload(): void {
    this.#watch(this.#range, null);
  }

  goToEnd(): void {
    this.scrollTarget = { place: null };
    this.found = null;
    if (this.header?.later || this.entries.length > MOST_ENTRIES) this.watchAt(null);
  }

  showEarlier(): void {
    const from = this.header?.earlier;
    if (from && !this.#isJumping && from !== this.#range.from) this.#watch({ ...this.#range, from }, null);
  }

  showLater(): void {
    const to = this.header?.later;
    if (to && !this.#isJumping && to !== this.#range.to) this.#watch({ ...this.#range, to }, null);
  }

  listMore(): void {
    this.listed += MORE_LISTED;
    this.reload();
  }

  #watch(range: MessageWindow, scrollTarget: ScrollTarget | null): void {
    const id = screen.conversation;
    this.#range = range;
    this.#isJumping = scrollTarget !== null;
    if (id !== null) void this.#follow(id, range, scrollTarget);
  }

  /** Asks for one patch a frame, and for none while nothing changes. Only the next loop ends it. */
  async #follow(id: ConversationId, window: MessageWindow, scrollTarget: ScrollTarget | null): Promise<void> {
    const loop = ++this.#loops;
    let serial: number | null = null;
    let failure: string | null = null;
    while (loop === this.#loops) {
      try {
        serial ??= await api.watch({ id, window, listed: this.listed });
        const askedAt = performance.now();
        const inspect = this.pendingInspect();
        const update = await api.nextPatch({ serial, inspect: inspect?.request ?? null });
        // Reading so much has taken up this frame.
        if (update && isLarge(update.patch)) await painted();
        if (loop !== this.#loops) return;
        if (!update) {
          // An earlier loop's watcher came late, and took this one's place.
          serial = null;
          continue;
        }
        if (problem.message === failure) problem.message = null;
        failure = null;
        this.#apply(update.patch);
        if (update.inspected) inspect?.show(update.inspected);
        if (scrollTarget) this.scrollTarget = scrollTarget;
        scrollTarget = null;
        this.#isJumping = false;
        // Asked for before the paint, the next patch would be a frame old by the time it could be drawn.
        await painted(askedAt + PATCH_MS);
      } catch (error) {
        if (loop !== this.#loops) return;
        if (failure !== messageOf(error)) {
          problem.message = messageOf(error);
          if (isNotFound(error)) this.onNotFound();
        }
        failure = messageOf(error);
        // A patch may have been lost, and a new watcher's first one holds everything.
        serial = null;
        await pause(RETRY_MS);
      }
    }
  }

  #apply(patch: Patch): void {
    this.header = patch.header ?? this.header;
    this.conversations = patch.conversations ?? this.conversations;
    if (String(patch.busy) !== String(this.busy)) this.busy = patch.busy;
    if (String(patch.asking) !== String(this.asking)) this.asking = patch.asking;
    if (JSON.stringify(patch.phase) !== JSON.stringify(this.phase)) this.phase = patch.phase;
    this.live = patch.live;
    this.capturesRevision = patch.captures;
    if (patch.problem && patch.problem !== this.#lastSaveProblem) problem.message = patch.problem;
    this.#lastSaveProblem = patch.problem;
    applyEdits(this.entries, patch);
    this.revision++;
  }
}

export const chat = new Chat();
