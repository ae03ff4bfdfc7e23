<!-- A capture's responses, a screenful at a time, with the controls that filter them. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";
  import { tick } from "svelte";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { ExchangeSummary } from "../backend/types/ExchangeSummary";
  import type { TallyGroup } from "../backend/types/TallyGroup";
  import type { CapturePage } from "../backend/types/CapturePage";
  import { contextMenu } from "../controls/contextMenu";
  import Menu, { type Choice } from "../controls/Menu.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { recordingMenu } from "../listen/recordingMenu";
  import { captures } from "../stores/captures.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { coalesce } from "../timing/coalesce";
  import { columnsFor, NARROWEST, widened, type Widths } from "./tableColumns";

  let { capture, table = $bindable() }: { capture: Capture; table: CapturePage | null } = $props();
  const OVERSCAN = 10;
  const LAST = 2 ** 31 - 1;
  const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

  let box: HTMLElement | undefined = $state();
  let width = $state(0);
  let widths = $state.raw(NARROWEST);
  const { isStacked, hasDetails, template } = $derived(columnsFor(widths, width));
  const rowHeight = $derived(isStacked ? 42 : 28);
  let step = 0;
  let revealed = "";
  /** Pausing, stepping or picking something in the inspector holds the exchange that is on show. */
  const follows = $derived(captures.follows && inspector.picked === null);
  const isOpen = (): boolean => captures.current?.id === capture.id;

  const fetchTable = coalesce(() =>
    reporting(async () => {
      if (!isOpen()) return;
      const { filter, selected } = captures;
      const followed = follows;
      const from = Math.max(0, Math.floor((box?.scrollTop ?? 0) / rowHeight) - OVERSCAN);
      const by = followed ? LAST : step;
      step = 0;
      const answer = await api.table({
        request: {
          capture: capture.id,
          filter,
          from,
          count: Math.ceil(innerHeight / 2 / rowHeight) + 2 * OVERSCAN,
          selected,
          step: by,
        },
      });
      if (!isOpen() || followed !== follows) return;
      table = answer;
      widths = widened(widths, answer.rows.map(textsOf));
      const [row, position] = table.selected ?? [];
      if (selected === captures.selected) screen.changeCapture({ selected: row?.id ?? null });
      await tick();
      const selection = JSON.stringify([row?.id, filter, rowHeight]);
      if (box && position !== undefined && revealed !== selection) {
        revealed = selection;
        box.scrollTop = Math.min(
          Math.max(box.scrollTop, (position + 1) * rowHeight - box.clientHeight),
          position * rowHeight,
        );
      }
    }),
  );

  $effect(() => {
    void [capture, captures.filter, captures.selected, follows, rowHeight];
    fetchTable();
  });

  function sourceOf({ source, started_at }: ExchangeSummary): string {
    return capture.upstream === null ? source : clock.format(started_at);
  }

  const callsOf = ({ calls }: ExchangeSummary): { text: string; isBad: boolean }[] =>
    calls.slice(0, 8).map(([name, state]) => {
      const isBad = state !== "valid" && state !== "open";
      return { text: isBad ? `${name} ${state}` : name, isBad };
    });

  function textsOf({ summary, finding, pinned }: CapturePage["rows"][number]): Record<keyof Widths, string> {
    return {
      source: sourceOf(summary) + (pinned ? "  " : ""),
      model: summary.model,
      calls: [finding ?? "", ...callsOf(summary).map(({ text }) => text)].join(" "),
      ending: summary.ending ?? "streaming",
    };
  }

  function keydown(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -LAST, End: LAST }[event.key];
    if (!by) return;
    event.preventDefault();
    step = Math.max(-LAST, Math.min(LAST, step + by));
    screen.changeCapture({ follows: false });
    fetchTable();
  }

  function select(id: ExchangeId): void {
    captures.select(id);
    box?.focus();
  }

  function toggleFollowing(): void {
    screen.changeCapture({ follows: !follows });
    if (captures.follows) inspector.follow();
  }

  function choices(by: "finding" | "tool", groups: TallyGroup[]): Choice[] {
    const choice = (name: string | null, text: string): Choice => ({
      text,
      chosen: name === captures.filter[by],
      pick: () => captures.narrow({ [by]: name }),
    });
    return [
      choice(null, `Any ${by}`),
      ...groups.map(({ name, text, bad }): Choice => ({
        ...choice(name, name),
        detail: text,
        tone: bad ? "bad" : "quiet",
      })),
    ];
  }
</script>

<div class="row filters">
  <button
    class={["button", { primary: captures.filter.broken }]}
    aria-pressed={captures.filter.broken}
    disabled={capture.broken === 0}
    onclick={() => captures.narrow({ broken: !captures.filter.broken })}
  >
    {capture.broken.toLocaleString("en")} broken
  </button>
  <Menu label="By finding" choices={choices("finding", table?.by_finding ?? [])}>
    {captures.filter.finding ?? "By finding"}
  </Menu>
  <Menu label="By tool" choices={choices("tool", table?.by_tool ?? [])}>{captures.filter.tool ?? "By tool"}</Menu>
  {#if capture.running}
    <button class={["link small end", { accent: follows }]} aria-pressed={follows} onclick={toggleFollowing}>
      {follows ? "Following" : "Follow the latest"}
    </button>
  {/if}
</div>
<div
  class={["table", { stacked: isStacked, brief: !hasDetails }]}
  style:--columns={template}
  style:--row="{rowHeight}px"
>
  <div class="cells label heading" aria-hidden="true" bind:clientWidth={width}>
    <i></i>
    <span>{capture.upstream === null ? "Source" : "Time"}{isStacked ? " and calls" : ""}</span>
    <span class="model">Model</span>
    {#if !isStacked}<span>Calls</span>{/if}
    <span class="size">Size</span>
    <span>Ending</span>
  </div>
  <div
    class="rows"
    role="listbox"
    aria-label="Responses"
    tabindex="0"
    bind:this={box}
    onscroll={fetchTable}
    onkeydown={keydown}
  >
    <div style:height="{(table?.total ?? 0) * rowHeight}px" style:padding-top="{(table?.from ?? 0) * rowHeight}px">
      {#each table?.rows ?? [] as { id, pinned, size, tone, finding, summary } (id)}
        <button
          class="cells small"
          role="option"
          tabindex="-1"
          aria-selected={id === captures.selected}
          title={[summary.source, ...summary.findings].join(" · ")}
          onclick={() => select(id)}
          {@attach contextMenu(() => recordingMenu(id))}
        >
          <ToneIcon {tone} />
          <span class="clip source">
            {sourceOf(summary)}
            {#if pinned}<Pin size={11} aria-label="pinned" />{/if}
          </span>
          <span class="clip dim model">{summary.model}</span>
          <span class="mono clip calls">
            {#if finding}<span class={summary.broken ? "tone-bad" : "tone-live"}>{finding}</span>{/if}
            {#each callsOf(summary) as { text, isBad }, at (at)}<span class={{ "tone-bad": isBad }}>{text}</span>{/each}
          </span>
          <span class="dim size">{size}</span>
          <span class={["mono clip", summary.ending === null ? "tone-live" : "dim"]}>
            {summary.ending ?? "streaming"}
          </span>
        </button>
      {/each}
    </div>
    {#if table?.total === 0}<p class="empty">No response passes these filters.</p>{/if}
  </div>
</div>

<style>
  .filters {
    flex: none;
    flex-wrap: wrap;
    padding: 10px var(--gutter) 6px;
    gap: 6px;
  }

  .table {
    flex: none;
    padding: 0 0 6px 8px;
    border-bottom: 1px solid var(--line);
  }

  .rows {
    max-height: 34vh;
    overflow: hidden scroll;
    overflow-anchor: none;
    border-radius: var(--radius);
  }

  .cells {
    display: grid;
    grid-template-columns: var(--columns);
    align-items: center;
    align-content: center;
    column-gap: 8px;
    width: 100%;
    height: var(--row);
    padding: 0 8px;
    border-radius: var(--radius);
    font-variant-numeric: tabular-nums;
  }

  .heading {
    height: 28px;
    padding-right: 18px;
  }

  button.cells:hover {
    background: var(--raised);
  }

  button.cells[aria-selected="true"] {
    background: var(--accent-tint);
  }

  .size {
    padding-right: 6px;
    text-align: right;
    white-space: nowrap;
  }

  .calls span + span {
    margin-left: 8px;
  }

  .brief :is(.model, .size) {
    display: none;
  }

  .stacked .source {
    grid-column: span 2;
  }

  .stacked .calls {
    grid-column: 2;
  }
</style>
