<!-- A capture as conversations, a screenful at a time. Rows that are not drawn stand in with a usual height, and one
  row is held in place whatever changes around it. -->
<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import { tick, untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { RunPage } from "../backend/types/RunPage";
  import type { RunPlace } from "../backend/types/RunPlace";
  import type { RunRow } from "../backend/types/RunRow";
  import { captures } from "../stores/captures.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { coalesce } from "../timing/coalesce";
  import { painted } from "../timing/painted";
  import RunExchange from "./RunExchange.svelte";
  import RunTotals from "./RunTotals.svelte";

  const { capture }: { capture: Capture } = $props();
  const USUAL_ROW = 96;
  const [FEWEST_ROWS, MOST_ROWS] = [18, 100];
  /** Rows are fetched again once fewer than this many are drawn beyond an edge. */
  const SPARE_ROWS = 4;
  const DEEPEST = 6;
  /** Below the exchange that is followed, for the asides that come after it. */
  const ROOM_BELOW = 130;

  let page: RunPage | null = $state.raw(null);
  let scroller: HTMLElement | undefined = $state();
  let open: string[] = [];
  /** The selection that has been scrolled to. */
  let revealed: ExchangeId | null = null;
  let lastTop = 0;
  const follows = $derived(captures.follows && inspector.picked === null);
  const isOpen = (): boolean => captures.current?.id === capture.id && captures.view !== "table";

  const drawn = (): HTMLElement[] => [...(scroller?.querySelectorAll<HTMLElement>("[data-row]") ?? [])];
  const top = (row: Element): number => row.getBoundingClientRect().top - (scroller?.getBoundingClientRect().top ?? 0);
  const isInView = (row: HTMLElement): boolean => top(row) + row.offsetHeight > 0 && top(row) < height();
  const height = (): number => scroller?.clientHeight ?? innerHeight;

  /** The position of the row at the top of the view, whether it is drawn or not. */
  function topRow(): number {
    const rows = drawn();
    const [at, last] = [rows.findIndex(isInView), rows.at(-1)];
    if (!page || !last) return 0;
    if (at >= 0) return page.from + at;
    if (top(last) > 0) return Math.floor((scroller?.scrollTop ?? 0) / USUAL_ROW);
    return page.from + rows.length + Math.floor(-(top(last) + last.offsetHeight) / USUAL_ROW);
  }

  /** Enough for a screen above and one below. The first page is one screen, so that it is there soon. */
  function wantedRows(): number {
    const rows = drawn();
    if (rows.length === 0) return Math.ceil(innerHeight / USUAL_ROW);
    const mean = rows.reduce((sum, row) => sum + row.offsetHeight, 0) / rows.length;
    return Math.min(MOST_ROWS, Math.max(FEWEST_ROWS, Math.ceil((3 * height()) / mean)));
  }

  /** An exchange that has not changed keeps its object, so that nothing of it is drawn again. */
  function keepSame(rows: RunRow[]): RunRow[] {
    const version = ({ item, depth }: RunRow): string | null => (item.is === "exchange" ? item.version + depth : null);
    const known = new Map(page?.rows.map((row) => [row.key, row]));
    return rows.map((row) => {
      const before = known.get(row.key);
      return before && version(row) !== null && version(row) === version(before) ? before : row;
    });
  }

  async function show(next: RunPage, around: RunPlace): Promise<void> {
    const held = drawn().find(isInView);
    const heldTop = held ? top(held) : 0;
    page = { ...next, rows: keepSame(next.rows) };
    await tick();
    if (!scroller) return;
    if (held?.isConnected) scroller.scrollTop += top(held) - heldTop;
    const sought = drawn()[next.around - next.from];
    if (around === "latest") {
      if (sought) scroller.scrollTop += top(sought) + sought.offsetHeight + ROOM_BELOW - height();
    } else if (sought && "exchange" in around) {
      bringIntoView(sought);
    } else if (sought && !held?.isConnected && next.around > 0) scroller.scrollTop += top(sought);
    lastTop = scroller.scrollTop;
  }

  function bringIntoView(row: HTMLElement | undefined): void {
    if (!scroller || !row) return;
    const isSeen = top(row) + Math.min(row.offsetHeight, height()) <= height() && top(row) >= 0;
    if (!isSeen && !row.matches(":hover")) scroller.scrollTop += top(row) - height() / 4;
  }

  const fetchRun = coalesce(() =>
    reporting(async () => {
      if (!isOpen()) return;
      const [{ selected }, followed, asked] = [captures, follows, open];
      let around: RunPlace = { row: topRow() };
      if (followed) around = "latest";
      else if (selected !== null && selected !== revealed) around = { exchange: selected };
      const [count, isFirst] = [wantedRows(), page === null];
      const next = await api.run({ request: { capture: capture.id, open, around, count } });
      if (!isOpen() || followed !== follows) return;
      if (captures.view === null) {
        screen.changeCapture({ view: next.has_threads || capture.upstream !== null ? "run" : "table" });
        if (!isOpen()) return;
      }
      if (asked === open) open = next.open;
      revealed = selected;
      await show(next, around);
      // Rust has picked the first exchange that broke, which a small window may not reach.
      const picked = next.rows.findIndex(({ item }) => item.is === "exchange" && item.id === next.selected);
      const firstExchange = next.rows.findIndex(({ item }) => item.is === "exchange");
      if (isFirst && selected === null && !followed && picked > firstExchange) bringIntoView(drawn()[picked]);
      // The inspector follows the selection, and must not hold up the run's first frame.
      if (isFirst) await painted();
      if (!isOpen()) return;
      if (selected === captures.selected && (selected === null || (followed && follows))) {
        revealed = next.selected;
        screen.changeCapture({ selected: revealed });
      }
      if (next.rows.length < next.total && wantedRows() > 1.3 * count) fetchRun();
    }),
  );

  $effect(() => {
    void [capture, captures.selected, follows];
    untrack(fetchRun);
  });

  function scrolled(): void {
    if (!scroller || !page) return;
    if (scroller.scrollTop < lastTop - 4 && follows && scroller.scrollHeight - scroller.scrollTop - height() > 8) {
      screen.changeCapture({ follows: false });
    }
    lastTop = scroller.scrollTop;
    const rows = drawn();
    const [first, last] = [rows.findIndex(isInView), rows.findLastIndex(isInView)];
    const lacksAbove = page.from > 0 && first < SPARE_ROWS;
    const lacksBelow = page.from + rows.length < page.total && (last < 0 || last >= rows.length - SPARE_ROWS);
    if (lacksAbove || lacksBelow) fetchRun();
  }

  function toggle(key: string): void {
    open = open.includes(key) ? open.filter((other) => other !== key) : [...open, key];
    screen.changeCapture({ follows: false });
    fetchRun();
  }

  function pick(id: ExchangeId): void {
    revealed = null;
    inspector.show(id, "request");
    fetchRun();
  }

  function follow(): void {
    screen.changeCapture({ follows: true });
    inspector.follow();
  }
</script>

{#if page}<RunTotals totals={page.totals} {pick} />{/if}
<div class="frame column grow">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div class="scroller grow apart" role="region" aria-label="Run" tabindex="0" bind:this={scroller} onscroll={scrolled}>
    {#if page}
      <div style:height="{page.from * USUAL_ROW}px"></div>
      {#each page.rows as { key, depth, item } (key)}
        <div
          class={["item", { inner: depth > 0 }]}
          style:margin-left="{depth && Math.min(depth, DEEPEST) * 14 - 8}px"
          data-row
        >
          {#if item.is === "thread"}
            <h2 class="row thread"><b>{item.title}</b> <span class="small dim">{item.detail}</span></h2>
          {:else if item.is === "aside"}
            <button class="link small aside" aria-expanded={item.open} onclick={() => toggle(key)}>
              <ChevronRight size={13} style={item.open ? "rotate: 90deg" : ""} />
              <span><b>{item.title}</b> · {item.detail}</span>
              {#if item.status}<span class="status tone-{item.status.tone}">{item.status.text}</span>{/if}
            </button>
          {:else}
            <RunExchange {item} />
          {/if}
        </div>
      {/each}
      <div style:height="{Math.max(0, page.total - page.from - page.rows.length) * USUAL_ROW}px"></div>
    {/if}
  </div>
  {#if capture.running && !follows}
    <button class="button latest" onclick={follow}><ArrowDown size={13} /> Follow the latest</button>
  {/if}
</div>

<style>
  .frame {
    position: relative;
  }

  .scroller {
    min-height: 0;
    padding: 10px 14px 40px 24px;
    overflow: hidden scroll;
    overflow-anchor: none;
  }

  .item {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 5px 0;
  }

  .inner {
    padding-left: 14px;
    border-left: 2px solid var(--line);
  }

  .thread {
    flex-wrap: wrap;
    row-gap: 0;
    padding-bottom: 6px;
    border-bottom: 1px solid var(--ghost);
  }

  .item + .item > .thread {
    margin-top: 20px;
  }

  .thread b {
    flex: none;
  }

  .aside {
    justify-self: start;
    max-width: 100%;
    overflow-wrap: anywhere;
  }

  .aside b {
    font-weight: 500;
  }

  .status {
    flex: none;
    margin-left: 6px;
  }

  .latest {
    position: absolute;
    bottom: 10px;
    left: 50%;
    border-radius: 14px;
    translate: -50%;
  }
</style>
