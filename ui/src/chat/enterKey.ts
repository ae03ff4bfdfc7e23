// Tells the Enter that sends from the Enter that confirms Japanese or Chinese input.
//
// WebKit ends the composition before it reports that key, so `isComposing` is already false. Key code 229
// does not settle it either, since some input methods give it to every key. So the one Enter that
// directly follows the end of a composition is swallowed.

type Key = Pick<KeyboardEvent, "key" | "shiftKey" | "isComposing" | "timeStamp">;

/** Longer than WebKit's gap between the two events, and shorter than a second press. */
const SAME_PRESS_MS = 100;

export class EnterKey {
  #composedAt: number | null = null;

  compositionEnded(event: Pick<Event, "timeStamp">): void {
    this.#composedAt = event.timeStamp;
  }

  /** Other engines report the key first, so its release means that nothing is left to swallow. */
  released(): void {
    this.#composedAt = null;
  }

  pressed(event: Key): "send" | "swallow" | "type" {
    const confirms = this.#composedAt !== null && event.timeStamp - this.#composedAt < SAME_PRESS_MS;
    this.#composedAt = null;
    if (event.key !== "Enter" || event.isComposing) return "type";
    if (confirms) return "swallow";
    return event.shiftKey ? "type" : "send";
  }
}
