// What the inspector is looking at: which exchange, at which moment, and what is highlighted in it. It follows the
// screen until the user picks something.

import { api, type Until } from "../backend/api";
import type { CallView } from "../backend/types/CallView";
import type { ExchangeId } from "../backend/types/ExchangeId";
import type { ExchangeView } from "../backend/types/ExchangeView";
import type { Highlight } from "../backend/types/Highlight";
import type { Seek } from "../backend/types/Seek";
import type { Selection } from "../backend/types/Selection";
import { captures } from "./captures.svelte";
import { chat } from "./chat.svelte";
import { demoPlayer } from "./demoPlayer.svelte";
import { panes } from "./panes.svelte";
import { reporting } from "./problem.svelte";
import { screen } from "./screen.svelte";

export type Tab = "calls" | "events" | "request" | "history" | "findings";

/** Each call on show has panes of its own to fetch and draw. */
const MOST_SHOWN = 12;

/** Something that holds only while its exchange is on show. */
type ForExchange<T> = { exchange: ExchangeId; value: T } | null;

/** The exchange that was on show at a change of tab, and the two that were being followed then. */
interface TabChange {
  shown: ExchangeId | null;
  latest: ExchangeId | null;
  latestWithCalls: ExchangeId | null;
}

class Inspector {
  tab: Tab = $state("calls");
  picked: { exchange: ExchangeId; block: number | null } | null = $state(null);
  /** The last view fetched, which lags `exchange` and `seek` for a moment. */
  view: ExchangeView | null = $state.raw(null);
  #seek: ForExchange<Seek> = $state.raw(null);
  #highlight: ForExchange<Highlight> = $state.raw(null);
  #searchText: ForExchange<string> = $state.raw(null);
  #requestPath: ForExchange<string> = $state.raw(null);
  #tabChange: TabChange | null = $state.raw(null);

  readonly #latest: ExchangeId | null = $derived.by(() => {
    if (demoPlayer.view) return demoPlayer.view.exchange;
    return chat.header?.exchanges.at(-1)?.id ?? null;
  });

  readonly #latestWithCalls: ExchangeId | null = $derived.by(() => {
    if (demoPlayer.view) return demoPlayer.view.called;
    const liveCall = chat.entries.findLast(({ item }) => item.is === "call")?.exchange;
    const turn = chat.entries.slice(chat.entries.findLastIndex(({ item }) => item.is === "user") + 1);
    const exchanges = chat.header?.exchanges ?? [];
    const called = exchanges.findLastIndex(({ id, has_calls }) => has_calls || id === liveCall);
    const isOfThisTurn = exchanges.slice(0, called + 1).some(({ id }) => id === turn[0]?.exchange);
    return isOfThisTurn ? (exchanges[called]?.id ?? null) : null;
  });

  /**
   * Following, the Calls tab stays on a turn's last calls while its answer streams. A change of tab keeps
   * the exchange until there is a newer one to follow.
   */
  readonly exchange: ExchangeId | null = $derived.by(() => {
    if (screen.isCapture) return captures.selected;
    const picked = this.picked?.exchange;
    if (picked !== undefined && (screen.isDemo || chat.header?.exchanges.some(({ id }) => id === picked)))
      return picked;
    const change = this.#tabChange;
    if (change?.latestWithCalls === this.#latestWithCalls && change.latest === this.#latest) return change.shown;
    return this.tab === "calls" ? (this.#latestWithCalls ?? this.#latest) : this.#latest;
  });

  readonly seek: Seek = $derived(this.#ifCurrent(this.#seek) ?? "now");
  readonly until: Until = $derived(this.view?.moment.until ?? null);
  readonly highlight: Highlight | null = $derived(this.#ifCurrent(this.#highlight));
  /** What the Request tab should search for. */
  readonly searchText: string = $derived(this.#ifCurrent(this.#searchText) ?? "");
  /** What the Request tab should mark, such as `messages[2]`. */
  readonly requestPath: string = $derived(this.#ifCurrent(this.#requestPath) ?? "");

  /** The calls on show: the one picked or else the most pressing, those interleaved with it, and all that are open. */
  readonly blocks: number[] = $derived.by(() => {
    const calls = this.view?.calls ?? [];
    const picked = calls.find(({ card }) => card.block === this.picked?.block);
    const pressing = picked ?? calls.find(needsAttention);
    const group = picked ? null : (pressing ?? calls.at(-1))?.group;
    const all = calls.filter((call) => call.open || call === picked || call.group === group);
    const from = pressing ? Math.min(all.indexOf(pressing), all.length - MOST_SHOWN) : all.length - MOST_SHOWN;
    return all
      .slice(Math.max(0, from))
      .slice(0, MOST_SHOWN)
      .map(({ card }) => card.block);
  });

  show(exchange: ExchangeId, tab: Tab, block: number | null = null): void {
    if (screen.isCapture && exchange !== captures.selected) captures.select(exchange);
    const row = chat.header?.exchanges.find(({ id }) => id === exchange);
    const hasCalls = block !== null || screen.isDemo || row?.has_calls;
    this.tab = tab === "calls" && !hasCalls ? "events" : tab;
    this.picked = { exchange, block };
    if (panes.isFolded("inspector")) panes.toggle("inspector");
  }

  /** Whether it has calls or not. */
  showCalls(exchange: ExchangeId): void {
    this.show(exchange, "calls");
    this.tab = "calls";
  }

  switchTab(tab: Tab): void {
    this.#tabChange = { shown: this.exchange, latest: this.#latest, latestWithCalls: this.#latestWithCalls };
    this.tab = tab;
  }

  follow(): void {
    this.picked = null;
    this.#tabChange = null;
    this.#seek = null;
    this.#highlight = null;
  }

  /** Going back in time also stops following, so that the next exchange does not take this one's place. */
  seekTo(value: Seek): void {
    const exchange = this.exchange;
    if (exchange === null) return;
    if (this.picked?.exchange !== exchange) this.picked = { exchange, block: null };
    this.#seek = { exchange, value };
  }

  /** Highlights a value, a fragment, an event or a finding in every view. */
  async select(selection: Selection | null): Promise<void> {
    const exchange = this.exchange;
    if (exchange === null || selection === null) {
      this.#highlight = null;
      return;
    }
    await reporting(async () => {
      const value = await api.highlight({ exchange, until: this.until, selection });
      this.#highlight = { exchange, value };
      const call = this.view?.calls.find(({ card }) => card.block === value.block);
      const isHidden = call !== undefined && !this.blocks.includes(call.card.block);
      this.picked = { exchange, block: isHidden ? value.block : (this.picked?.block ?? null) };
    });
  }

  /** Goes to the moment of a finding, with its byte highlighted. */
  async goToFinding(index: number): Promise<void> {
    const view = this.view;
    const finding = view?.findings[index];
    if (!view || !finding) return;
    this.seekTo(finding.event < view.moment.events ? { events: finding.event + 1 } : "now");
    await this.select({ finding: index });
    if (this.highlight?.raw) this.show(view.id, "calls", finding.block);
    else this.show(view.id, "events");
  }

  showRequest(exchange: ExchangeId, searchText: string, path = ""): void {
    captures.reveal(exchange);
    this.show(exchange, "request");
    this.#searchText = { exchange, value: searchText };
    this.#requestPath = { exchange, value: path };
  }

  #ifCurrent<T>(held: ForExchange<T>): T | null {
    return held?.exchange === this.exchange ? held.value : null;
  }
}

function needsAttention({ card, fault }: CallView): boolean {
  return card.asks !== null || (screen.isCapture && fault !== null);
}

export const inspector = new Inspector();
