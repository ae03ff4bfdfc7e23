<!-- A window onto text of any size. Rust lays it out; this asks only for the lines in view. -->
<script lang="ts">
  import { tick, untrack } from "svelte";

  import { api } from "../backend/api";
  import { coalesce } from "../backend/coalesce";
  import { reporting } from "../backend/problem.svelte";
  import type { Page } from "../backend/types/Page";
  import type { Source } from "../backend/types/Source";

  interface Props {
    source: Source;
    label: string;
    /** The lines are fetched again when this changes. */
    version?: unknown;
    /** Starts at the end, and stays there as the text grows, until the user scrolls up. */
    tail?: boolean;
    /** Takes the height of its text, up to this many lines, instead of the space it is given. */
    most?: number;
    /** The height to keep, in lines, while the text is shorter. */
    least?: number;
    /** Says how many lines there are when they do not all fit. */
    counts?: boolean;
    selected?: number | null;
    select?: (line: number) => void;
  }
  const {
    source,
    label,
    version,
    tail = false,
    most,
    least = 1,
    counts = false,
    selected = null,
    select,
  }: Props = $props();

  const LINE = 20;
  const CHARACTER = 7.2;
  /** Room for padding, the caret, and the punctuation that never wraps. */
  const SPARE_COLUMNS = 5;
  const OVERSCAN = 12;
  /** Engines cannot lay out much more, so past this the scrollbar is scaled. */
  const TALLEST = 16_000_000;

  let box: HTMLElement | undefined = $state();
  let width = $state(0);
  let height = $state(0);
  let scrollTop = $state(0);
  let page: Page = $state.raw({ total: 0, from: 0, lines: [] });
  let atEnd = false;

  const identity = $derived(JSON.stringify(source));
  const columns = $derived(Math.floor(width / CHARACTER) - SPARE_COLUMNS);
  const inView = $derived(most ?? Math.ceil(height / LINE) + 1);
  const extent = $derived(Math.min(page.total * LINE, TALLEST));
  const scale = $derived(extent < TALLEST ? 1 : (page.total * LINE - height) / (extent - height));
  const first = $derived(Math.floor((scrollTop * scale) / LINE));
  const current = $derived(version);

  const fetchPage = coalesce(() =>
    reporting(async () => {
      if (!box || width === 0) return;
      const asked = identity;
      const from = atEnd ? null : Math.max(0, first - OVERSCAN);
      const answer = await api.page({ source, columns, from, count: inView + (atEnd ? 2 : 2 * OVERSCAN) });
      if (!box || asked !== identity) return;
      page = answer;
      await tick();
      if (atEnd) scrollTo(extent);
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

  function keydown(event: KeyboardEvent): void {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!select || !step) return;
    event.preventDefault();
    select(Math.min(page.total - 1, Math.max(0, (selected ?? first) + step)));
  }

  $effect(() => {
    void identity;
    untrack(() => {
      atEnd = tail;
      if (!atEnd) scrollTo(0);
    });
  });

  $effect(() => {
    void [identity, current, columns, inView];
    fetchPage();
  });

  /** Brings the selected line into view. */
  const known = $derived(page.total > 0);
  $effect(() => {
    if (selected === null || !known) return;
    void height;
    untrack(() => {
      atEnd = false;
      const top = Math.min(Math.max(scrollTop * scale, (selected + 1) * LINE - height), selected * LINE);
      scrollTo(top / scale);
      fetchPage();
    });
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
<div
  class={["lines mono", { fills: most === undefined }]}
  style:max-height={most && `${most * LINE}px`}
  role={select ? "listbox" : "region"}
  aria-label={label}
  tabindex="0"
  bind:this={box}
  bind:clientWidth={width}
  bind:clientHeight={height}
  onscroll={scrolled}
  onkeydown={keydown}
>
  <div class="extent" style:height="{Math.max(extent, least * LINE)}px">
    <div class="page" style:top="{page.from * LINE - scrollTop * (scale - 1)}px">
      {#each page.lines as line, at (at)}
        {const number = $derived(page.from + at)}
        <div
          class={["line", { open: line.open }]}
          style:padding-left="{6 + line.indent * CHARACTER}px"
          role={select && "option"}
          aria-selected={select && number === selected}
          onclick={() => select?.(number)}
        >
          {#each line.spans as [style, text], at (at)}<span class="is-{style}">{text}</span>{/each}
        </div>
      {/each}
    </div>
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
    flex: 1;
    min-height: 0;
    contain: strict;
  }

  .extent {
    position: relative;
    overflow: clip;
  }

  .page {
    position: absolute;
    inset-inline: 0;
  }

  .line {
    height: 20px;
    border-radius: 4px;
    white-space: pre;
    overflow-wrap: normal;
  }

  .open {
    background: var(--live-tint);
  }

  .open::after {
    content: "";
    display: inline-block;
    width: 7px;
    height: 14px;
    margin-left: 1px;
    background: var(--caret);
    vertical-align: -2px;
  }

  [role="option"] {
    cursor: pointer;
  }

  [role="option"]:hover {
    background: var(--raised);
  }

  .line[aria-selected="true"] {
    background: var(--accent-tint);
  }

  .count {
    padding: 4px 6px 0;
  }

  .is-key {
    color: var(--key);
  }

  .is-string {
    color: var(--string);
  }

  .is-number {
    color: var(--number);
  }

  .is-literal,
  .is-escape {
    color: var(--literal);
  }

  .is-dim {
    color: var(--dim);
  }

  .is-ghost {
    color: var(--ghost);
    -webkit-user-select: none;
    user-select: none;
  }

  .is-bad {
    color: var(--bad);
    font-weight: 700;
    text-decoration: underline;
    text-underline-offset: 3px;
  }

  .is-odd {
    background: var(--accent-tint);
  }

  .is-newest {
    background: var(--live-mark);
  }
</style>
