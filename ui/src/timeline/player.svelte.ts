// Moves the inspector through an attempt: by hand, by event, or at the recorded pace.

import type { Timeline } from "../backend/types/Timeline";
import { focus } from "../inspector/focus.svelte";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10];
/** The pace of a recording that has none of its own. */
const EVENTS_A_SECOND = 12;

class Player {
  timeline: Timeline | null = $state.raw(null);
  speed: number = $state(1);
  playing: boolean = $state(false);
  #frame = 0;

  isNow: boolean = $derived(focus.seek === "now");
  /** Whether the picture is moving, because it is played or because it is live. */
  moves: boolean = $derived(this.playing || (this.isNow && focus.view?.streaming === true));
  /** Where the playhead is on the axis. */
  along: number = $derived.by(() => {
    const seek = focus.seek;
    if (seek === "now") return focus.view?.streaming ? focus.view.moment.along : (this.timeline?.span ?? 0);
    return "along" in seek ? seek.along : (focus.view?.moment.along ?? 0);
  });

  drag(along: number): void {
    this.halt();
    if (along >= (this.timeline?.last ?? 0)) focus.travel("now");
    else focus.travel({ along: Math.round(Math.max(0, along)) });
  }

  /** The end of a finished attempt is one step past its last event, since only then is a cut call known to be. */
  step(by: number): void {
    const [view, seek] = [focus.view, focus.seek];
    if (!view) return;
    this.halt();
    const { events, until } = view.moment;
    const from = seek === "now" ? events + Number(!view.streaming) : "events" in seek ? seek.events : (until ?? events);
    focus.travel(from + by > events ? "now" : { events: Math.max(0, from + by) });
  }

  toggle(): void {
    if (this.playing) this.halt();
    else if (this.moves) this.step(0);
    else this.#play(this.isNow ? 0 : this.along);
  }

  toNow(): void {
    this.halt();
    focus.follow();
  }

  halt(): void {
    cancelAnimationFrame(this.#frame);
    this.playing = false;
  }

  #play(along: number): void {
    const attempt = focus.attempt;
    let before = performance.now();
    const advance = (): void => {
      const [timeline, now] = [this.timeline, performance.now()];
      if (!timeline || focus.attempt !== attempt) return this.halt();
      along += (now - before) * this.speed * (timeline.timed ? 1000 : EVENTS_A_SECOND / 1000);
      before = now;
      if (along > timeline.last) return this.drag(along);
      focus.travel({ along: Math.floor(along) });
      this.#frame = requestAnimationFrame(advance);
    };
    this.playing = true;
    advance();
  }
}

export const player = new Player();
