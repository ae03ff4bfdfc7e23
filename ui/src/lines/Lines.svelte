<!-- A window onto text of any size. Rust lays it out; this asks only for the lines in view. -->
<script lang="ts">
  import { tick, untrack } from "svelte";

  import { api, type Until } from "../backend/api";
  import type { Mark } from "../backend/types/Mark";
  import type { Page } from "../backend/types/Page";
  import type { PageRequest } from "../backend/types/PageRequest";
  import type { PageFilter } from "../backend/types/PageFilter";
  import type { TextSource } from "../backend/types/TextSource";
  import { reportingUnlessGone } from "../stores/problem.svelte";
  import { coalesce } from "../timing/coalesce";
  import { type LinkedPane, linkedPanes, prefetchedPage } from "./linkedPanes";
  import { roomFor } from "./room";
  import { CHARACTER, draw } from "./sheet";

  interface Props {
    source: TextSource;
    label: string;
    /** The lines are fetched again when this changes. */
    version?: unknown;
    /** Its `version` and its `until` come from the inspector's view, which can bring its lines too. */
    follows?: boolean;
    /** Starts at the end, and stays there as the text grows, until the user scrolls up. */
    tail?: boolean;
    /** Where to start without following: at the line of this byte, or at the end. */
    start?: number | "end" | null;
    /**
     * Takes the height of its text. In a column that is too short for all, they share it in this proportion, and each
     * keeps one line more than this number.
     */
    share?: number;
    /** Its text keeps changing, so its height changes only in steps. */
    growing?: boolean;
    /** Takes the height of its text, up to this many lines, instead of the space it is given. */
    most?: number;
    /** The height, in lines, that a growing text starts with. */
    least?: number;
    /** Says how many lines there are when they do not all fit. */
    counts?: boolean;
    until?: Until;
    /** What to highlight, and to scroll to when it changes. */
    mark?: Mark | null;
    /** The block of the call whose events alone are marked. */
    markedCall?: number | null;
    filter?: Partial<PageFilter>;
    /** Each line is one thing, and is marked as a whole. With `fold` they are a tree, and a click folds one. */
    rows?: boolean;
    /** These are given the byte or the event that was clicked. */
    pick?: (at: number) => unknown;
    fold?: (at: number) => unknown;
    enter?: (at: number) => unknown;
    noted?: (note: string) => void;
  }
  const {
    source,
    label,
    version,
    follows = false,
    tail = false,
    start = null,
    share,
    growing = false,
    most,
    least = 1,
    counts = false,
    until = null,
    mark = null,
    markedCall = null,
    filter,
    rows = false,
    pick,
    fold,
    enter,
    noted,
  }: Props = $props();

  const LINE = 20;
  /** Room for padding, a fold's handle, the caret, and the punctuation that never wraps. */
  const SPARE_COLUMNS = 7;
  const WHOLE: PageFilter = { folded: [], events: { block: null, kind: null, text: "" } };
  const OVERSCAN = 12;
  /** Engines cannot lay out much more, so past this the scrollbar is scaled. */
  const TALLEST = 16_000_000;

  let box: HTMLElement | undefined = $state();
  let sheet: HTMLElement | undefined;
  let width = $state(0);
  let height = $state(0);
  let scrollTop = $state(0);
  let page: Page = $state.raw({ total: 0, from: 0, lines: [], marked: null, note: "" });
  let atEnd = false;
  /** The line that the keyboard goes on from, and the mark that was last scrolled to. */
  let cursor: number | null = null;
  let revealed = "";
  let hasStarted = false;
  /** How many lines it asks its column for. Null until it has seen its text. */
  let room: number | null = $state(null);

  const identity = $derived(JSON.stringify(source));
  const columns = $derived(Math.floor(width / CHARACTER) - SPARE_COLUMNS);
  const inView = $derived(most ?? Math.ceil((share && room === null ? innerHeight : height) / LINE) + 1);
  const extent = $derived(Math.min(page.total * LINE, TALLEST));
  const scale = $derived(extent < TALLEST ? 1 : (page.total * LINE - height) / (extent - height));
  const first = $derived(Math.floor((scrollTop * scale) / LINE));
  const current = $derived(version);
  const moment = $derived(until);
  const marking = $derived(String([mark, markedCall]));
  const filtering = $derived(JSON.stringify(filter));

  function request(jumps = false): PageRequest | null {
    if (!box || width === 0) return null;
    // A jump into the past most likely lands in an input that is growing, and takes the panes below away.
    const last = inView + (jumps ? 2 * OVERSCAN : 2);
    const [from, count] = atEnd || jumps ? [null, last] : [Math.max(0, first - OVERSCAN), inView + 2 * OVERSCAN];
    return { source, until, columns, from, count, mark, marked_call: markedCall, filter: { ...WHOLE, ...filter } };
  }

  const linked: LinkedPane = { request, prefetched: null };
  $effect(() => {
    if (follows) linkedPanes.add(linked);
    return () => linkedPanes.delete(linked);
  });

  const fetchPage = coalesce(() =>
    reportingUnlessGone(async () => {
      const wanted = request();
      const asked = identity;
      const marked = marking;
      if (!wanted) return;
      // Asking for a mark is how a byte's line is found.
      if (!hasStarted && typeof start === "number") wanted.mark ??= [start, start];
      const answer = prefetchedPage(linked, wanted) ?? (await api.page({ request: wanted }));
      if (!box || asked !== identity) return;
      if (sheet) draw(sheet, page.from, answer, { rows, folds: fold !== undefined });
      page = answer;
      room = roomFor(answer.total, hasStarted ? room : null, growing ? least : null);
      noted?.(answer.note);
      await tick();
      if (!box) return;
      if (atEnd) scrollTo(extent);
      if (!hasStarted) height = box.clientHeight;
      if (!hasStarted && start !== null) reveal(answer.marked ?? answer.total - 1);
      hasStarted = true;
      // A click has put its own line in view already.
      const clicked = cursor !== null && answer.lines[cursor - answer.from]?.spans.some(([, , , within]) => within);
      if (!clicked && marked !== revealed) cursor = null;
      if (!clicked && marked !== revealed && answer.marked !== null) reveal(answer.marked);
      revealed = marked;
    }),
  );

  function scrollTo(top: number): void {
    if (!box) return;
    box.scrollTop = top;
    scrollTop = box.scrollTop;
  }

  function scrolled(): void {
    if (!box || box.scrollTop === scrollTop) return;
    scrollTop = box.scrollTop;
    atEnd = tail && extent - scrollTop - box.clientHeight < LINE / 2;
    const margin = OVERSCAN / 2;
    const covered =
      Math.max(0, first - margin) >= page.from &&
      Math.min(page.total, first + inView + margin) <= page.from + page.lines.length;
    if (!covered) fetchPage();
  }

  /** Dragging over text selects it, and picks nothing. */
  function click(event: MouseEvent): void {
    const target = event.target as HTMLElement;
    const nth = [...(sheet?.children ?? [])].findIndex((line) => line.contains(target));
    if (nth < 0) return;
    const at = page.lines[nth]?.spans[0]?.[2] ?? 0;
    if (event.type === "dblclick") return void enter?.(at);
    if (getSelection()?.isCollapsed === false) return;
    cursor = page.from + nth;
    if (rows && fold) {
      void pick?.(at);
      if (page.lines[nth]?.folded !== null) fold(at);
    } else if (target.matches(".fold")) fold?.(at);
    else void pick?.(Number(target.dataset.at ?? at));
  }

  function keydown(event: KeyboardEvent): void {
    const step = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
    if (!pick || step === undefined) return;
    const number = cursor === null ? (page.marked ?? first - step) + step : cursor + step;
    const at = page.lines[number - page.from]?.spans[0]?.[2];
    if (at === undefined) return;
    event.preventDefault();
    cursor = number;
    reveal(number);
    if (step === 0) (fold ?? enter)?.(at);
    else void pick(at);
  }

  function reveal(line: number): void {
    const top = scrollTop * scale;
    if (line * LINE >= top && (line + 1) * LINE <= top + height) return;
    atEnd = false;
    scrollTo((line * LINE - Math.floor(height / LINE / 2) * LINE) / scale);
    fetchPage();
  }

  $effect(() => {
    void [identity, moment];
    untrack(() => (atEnd = tail));
  });

  $effect(() => {
    void identity;
    untrack(() => atEnd || scrollTo(0));
    cursor = null;
    revealed = "";
    hasStarted = false;
  });

  $effect(() => {
    void [identity, current, moment, marking, filtering, columns, inView, growing];
    fetchPage();
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
<div
  class={["lines mono apart", { fills: most === undefined }]}
  style:height={most && `${Math.min(most, room ?? 1) * LINE}px`}
  style:flex-grow={share}
  style:min-height={share && `${Math.min(room ?? 1, share + 1) * LINE}px`}
  style:max-height={share && `${(room ?? (growing ? least : 1)) * LINE}px`}
  role={rows && page.total > 0 ? (fold ? "tree" : "listbox") : "region"}
  aria-label={label}
  tabindex="0"
  bind:this={box}
  bind:clientWidth={width}
  bind:clientHeight={height}
  onscroll={scrolled}
  onclick={click}
  ondblclick={click}
  onkeydown={keydown}
>
  <div class="extent" style:height="{Math.max(extent, LINE)}px">
    <div class="page" style:top="{page.from * LINE - scrollTop * (scale - 1)}px" bind:this={sheet}></div>
  </div>
</div>
{#if counts && page.total > inView}
  <p class="label count">{page.total.toLocaleString("en")} lines: scroll to read them all</p>
{/if}

<style>
  .lines {
    overflow: hidden scroll;
    overflow-anchor: none;
    line-height: 20px;
    border-radius: 4px;
    cursor: text;
  }

  .fills {
    flex: 1 1 0;
    min-height: 0;
  }

  .extent {
    position: relative;
    overflow: clip;
  }

  .page {
    position: absolute;
    inset-inline: 0;
  }

  .count {
    padding: 4px 6px 0;
  }
</style>
