// A mirror of the captures and the listeners, and the choices made in the capture that is open.

import { api } from "../backend/api";
import type { Capture } from "../backend/types/Capture";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { CaptureFilter } from "../backend/types/CaptureFilter";
import type { ListenerInfo } from "../backend/types/ListenerInfo";
import { Queue } from "../timing/queue";
import { type CaptureScreen, screen } from "./screen.svelte";

export const NO_FILTER: CaptureFilter = { broken: false, finding: null, tool: null };

class Captures {
  list: Capture[] = $state.raw([]);
  listeners: ListenerInfo[] = $state.raw([]);
  /** The faults that await a chat's next reply. */
  armed: string | null = $state(null);
  /** An older list must not arrive after a newer one. */
  readonly #loads = new Queue();

  readonly current: Capture | null = $derived(this.list.find(({ id }) => id === screen.capture?.id) ?? null);
  readonly view: CaptureScreen["view"] = $derived(screen.capture?.view ?? null);
  readonly selected: ExchangeId | null = $derived(screen.capture?.selected ?? null);
  readonly filter: CaptureFilter = $derived(screen.capture?.filter ?? NO_FILTER);
  readonly follows: boolean = $derived(screen.capture?.follows ?? false);
  /** A resend's variants have the whole window until one of its replies is picked. */
  readonly isComparing: boolean = $derived(
    this.current?.is_resend === true && this.view !== "table" && this.selected === null,
  );

  /** Rejects with the reason. Only `navigation.ts` calls it, since the open capture may be gone afterwards. */
  load(): Promise<void> {
    return this.#loads.run(async () => {
      const { captures, listeners, armed } = await api.captures({});
      this.list = captures;
      this.listeners = listeners;
      this.armed = armed;
    });
  }

  select(selected: ExchangeId): void {
    screen.changeCapture({ selected, follows: false });
  }

  /** Selects one that the filter may hide. */
  reveal(selected: ExchangeId): void {
    screen.changeCapture({ selected, follows: false, filter: NO_FILTER });
  }

  narrow(filter: Partial<CaptureFilter>): void {
    screen.changeCapture({ filter: { ...this.filter, ...filter }, follows: false });
  }
}

export const captures = new Captures();
