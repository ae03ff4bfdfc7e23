// Tells the user's scrolling from the browser's own, which pulls a view up whenever its content shrinks, even for an
// instant. Only the user's may stop a chat from following its reply.

import { on } from "svelte/events";

/** Smooth scrolling starts this long after its key or its wheel at most. */
const DELAY_MS = 600;
const SCROLLING_KEYS = ["ArrowUp", "PageUp", "Home", " ", "Tab"];

export class ScrollIntent {
  #lastAt = -Infinity;
  /** A scroll bar or a selection may be being dragged. */
  #isPressed = false;

  get isUsers(): boolean {
    return this.#isPressed || performance.now() - this.#lastAt < DELAY_MS;
  }

  /** An attachment for the element that scrolls. */
  readonly watch = (scroller: HTMLElement): (() => void) => {
    const note = (): void => void (this.#lastAt = performance.now());
    const ends = [
      on(scroller, "wheel", note, { passive: true }),
      on(scroller, "touchmove", note, { passive: true }),
      on(window, "keydown", ({ key, target }) => {
        if (SCROLLING_KEYS.includes(key) && !(target as Element).matches?.("input, textarea")) note();
      }),
      on(scroller, "pointerdown", ({ target }) => {
        this.#isPressed = true;
        if (target === scroller) note();
      }),
      // The end of a drag on a scroll bar is not always reported.
      on(window, "pointermove", ({ buttons }) => (this.#isPressed &&= buttons !== 0)),
      on(window, "pointerup", () => (this.#isPressed = false)),
    ];
    return () => ends.forEach((end) => end());
  };
}
