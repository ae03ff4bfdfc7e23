// Where the player stands, and what it shows. A position counts the moments of all requests, end to end.

import type { PlayerRequest } from "../backend/types/PlayerRequest";
import { countWhile, startsOf } from "./track";

export const SPEEDS = [0.25, 0.5, 1, 2, 5, 10];
/** In milliseconds: the longest wait for an event, and the wait at either end of a request. */
const LONGEST_PAUSE = 1500;
const REQUEST_PAUSE = 400;
/** A recording with no timing goes at this pace, or faster if it would take longer than that in all. */
const UNTIMED_PAUSE = 80;
const UNTIMED_REQUEST = 20_000;
/** Events that came in a burst go at this share of that pause, so that they can be seen. */
const BURST_SHARE = 0.2;
const READING_PAUSE_PER_CHARACTER = 30;

/** The moment after its last event. */
export function endOf(request: PlayerRequest): number {
  return request.along.length + 1;
}

export class Playback {
  readonly requests: PlayerRequest[];
  readonly starts: number[];
  readonly last: number;
  position: number = $state(0);
  playing: boolean = $state(false);
  speed: number = $state(1);
  /** What the viewer chose to inspect, until the position moves to another request or it plays. */
  picked: { request: number; block: number | null } | null = $state.raw(null);
  #frame = 0;

  /** The request that the position is in. */
  readonly current: number = $derived.by(() => countWhile(this.starts, (start) => start <= this.position) - 1);
  /** The request on the timeline. */
  readonly timed: number = $derived(this.picked?.request ?? this.current);
  /** The request in the inspector, which stays on the last calls while plain text streams. */
  readonly inspected: number = $derived.by(() => {
    const latest = this.requests.findLastIndex((_, at) => at <= this.current && this.callsOf(at).length > 0);
    return this.picked?.request ?? (latest < 0 ? this.current : latest);
  });
  /** The blocks of the calls in the inspector: the picked or the latest, with those that stream beside it. */
  readonly blocks: number[] = $derived.by(() => {
    const calls = this.callsOf(this.inspected);
    const picked = calls.find(({ block }) => block === this.picked?.block);
    if (picked) return [picked.block];
    return calls
      .filter(({ group }) => group === calls.at(-1)?.group)
      .map(({ block }) => block)
      .slice(-2);
  });

  /** It opens at the end, on the first call that went wrong, or else on the last calls. */
  constructor(requests: PlayerRequest[]) {
    this.requests = requests;
    this.starts = startsOf(requests.map((request) => endOf(request) + 1));
    this.last = (this.starts.pop() ?? 1) - 1;
    this.position = this.last;
    const errors = requests.map(({ findings }) => findings.filter(({ severity }) => severity === "error"));
    const broken = errors.findIndex((found) => found.length > 0);
    const block = errors[broken]?.find(({ block }) => block !== null)?.block ?? null;
    this.picked = { request: broken < 0 ? this.inspected : broken, block };
  }

  /** It is negative before that request begins. */
  momentOf(at: number): number {
    const request = this.requests[at];
    return request ? Math.max(-1, Math.min(this.position - (this.starts[at] ?? 0), endOf(request))) : -1;
  }

  /** Those that have begun. */
  callsOf(at: number): PlayerRequest["calls"] {
    const moment = this.momentOf(at);
    return this.requests[at]?.calls.filter(({ stage }) => (stage[0]?.[0] ?? 0) <= moment) ?? [];
  }

  inspect(request: number, block: number | null): void {
    this.pause();
    this.picked = { request, block };
  }

  goTo(position: number): void {
    this.pause();
    this.position = Math.max(0, Math.min(position, this.last));
    if (this.picked?.request !== this.current) this.picked = null;
  }

  /** From the request on the timeline, which need not be the one that the position is in. */
  step(by: number): void {
    this.goTo((this.starts[this.timed] ?? 0) + this.momentOf(this.timed) + by);
  }

  /** Goes to a point on the timeline's axis. */
  seek(along: number): void {
    const request = this.requests[this.timed];
    if (!request) return;
    const moment = along >= request.timeline.last ? endOf(request) : countWhile(request.along, (at) => at <= along);
    this.goTo((this.starts[this.timed] ?? 0) + moment);
  }

  goToFinding(at: number, nth: number): void {
    const request = this.requests[at];
    const finding = request?.findings[nth];
    if (!request || !finding) return;
    // A call's fault may show only after the event that holds it, as when it was cut.
    const call = request.calls.find(({ block }) => block === finding.block && finding.severity === "error");
    const moment = call?.stage.find(([, { fault }]) => fault !== null)?.[0] ?? finding.event + 1;
    this.goTo((this.starts[at] ?? 0) + Math.min(moment, endOf(request)));
    this.inspect(at, finding.block);
  }

  pause(): void {
    cancelAnimationFrame(this.#frame);
    this.playing = false;
  }

  toggle(): void {
    if (this.playing) return this.pause();
    if (this.position === this.last) this.position = 0;
    this.picked = null;
    this.playing = true;
    let before = performance.now();
    let waited = 0;
    const advance = (): void => {
      // A tab that was hidden goes on where it was.
      const now = performance.now();
      waited += Math.min(now - before, 250) * this.speed;
      before = now;
      let position = this.position;
      for (; position < this.last && waited >= this.#pauseAfter(position); position++) {
        waited -= this.#pauseAfter(position);
      }
      this.position = position;
      if (position === this.last) this.playing = false;
      else this.#frame = requestAnimationFrame(advance);
    };
    advance();
  }

  #pauseAfter(position: number): number {
    const at = countWhile(this.starts, (start) => start <= position) - 1;
    const { along = [], timeline, captions = [] } = this.requests[at] ?? {};
    const moment = position - (this.starts[at] ?? 0);
    const reading = (captions.find(([to]) => to === moment)?.[1].length ?? 0) * READING_PAUSE_PER_CHARACTER;
    const next = along[moment];
    if (next === undefined) return reading + (moment > along.length ? REQUEST_PAUSE : UNTIMED_PAUSE);
    const untimed = Math.min(UNTIMED_PAUSE, UNTIMED_REQUEST / along.length);
    if (!timeline?.timed) return reading + untimed;
    const recorded = (next - (along[moment - 1] ?? 0)) / 1000;
    return reading + Math.max(untimed * BURST_SHARE, Math.min(LONGEST_PAUSE, recorded));
  }
}
