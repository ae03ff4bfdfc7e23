<!-- A lane for each block, with the findings above them and the playhead across them. Dragging anywhere scrubs. -->
<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import type { Highlight } from "../backend/types/Highlight";
  import type { Timeline } from "../backend/types/Timeline";

  interface Props {
    view: Pick<ExchangeView, "moment" | "findings">;
    /** Its ticks are in columns of two pixels. */
    timeline: Timeline | null;
    /** Where the playhead is on the axis. */
    along: number;
    /** Those that the inspector shows. */
    blocks: number[];
    highlight?: Highlight | null;
    seek: (along: number) => void;
    toggle: () => void;
    goToFinding: (at: number) => unknown;
    width: number;
  }
  let { view, timeline, along, blocks, highlight, seek, toggle, goToFinding, width = $bindable() }: Props = $props();

  const TONES = { error: "bad", warning: "live", note: "quiet" };
  const span = $derived(timeline?.span ?? 1);
  const x = (along: number): number => (Math.min(along, span) / span) * Math.max(0, width - 2);

  function drag(event: PointerEvent & { currentTarget: HTMLElement }): void {
    if (event.type === "pointerdown") event.currentTarget.setPointerCapture(event.pointerId);
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    seek(((event.clientX - event.currentTarget.getBoundingClientRect().left) / (width - 2)) * span);
  }

  function keydown(event: KeyboardEvent): void {
    const act = {
      " ": toggle,
      Home: () => seek(0),
      End: () => seek(span),
    }[event.key];
    if (act) event.preventDefault();
    act?.();
  }
</script>

<div class="scroll">
  <div class="lanes">
    <div class="names mono">
      {#each timeline?.lanes ?? [] as { block, label } (block)}
        <p class={["clip", { dim: block !== highlight?.block && !blocks.includes(block) }]}>
          {label}
        </p>
      {/each}
    </div>
    <div
      class="track"
      role="slider"
      tabindex="0"
      aria-label="Moment"
      aria-valuemin={0}
      aria-valuemax={view.moment.events}
      aria-valuenow={view.moment.until ?? view.moment.events}
      aria-valuetext={view.moment.label}
      bind:clientWidth={width}
      onpointerdown={drag}
      onpointermove={drag}
      onkeydown={keydown}
    >
      {#if highlight?.along}
        {const [from, to] = $derived(highlight.along)}
        {const lane = $derived(timeline?.lanes.findIndex(({ block }) => block === highlight?.block) ?? -1)}
        <i
          class={["picked", { within: lane >= 0 }]}
          style:--lane={lane}
          style:left="{x(from) - 2}px"
          style:width="{x(to) - x(from) + 5}px"
        ></i>
      {/if}
      {#each timeline?.lanes ?? [] as lane (lane.block)}
        <svg class="tone-{lane.tone}" aria-hidden="true">
          <rect
            class="open"
            x={x(lane.open[0])}
            y="3"
            width={x(lane.open[1]) - x(lane.open[0]) + 1}
            height="12"
            rx="2"
          />
          <path d={lane.ticks.map((column) => `M${column * 2 + 0.5} 3v12`).join("")} />
          <path
            class="gap"
            d={lane.gaps.map(([from, to]) => `M${x(from) + 3} 9.5H${Math.max(x(from) + 3, x(to) - 3)}`).join("")}
          />
          {#if lane.run}
            <rect x={x(lane.run[0]) - 2} y="3" width={x(lane.run[1]) - x(lane.run[0]) + 6} height="12" rx="3" />
          {/if}
        </svg>
      {/each}
      <i class="playhead" style:translate="{x(along)}px"></i>
    </div>
    <div class="findings">
      {#each timeline?.findings ?? [] as [along, at, severity] (at)}
        {const name = $derived(`Go to ${view.findings[at]?.code}`)}
        <button
          class="tone-{TONES[severity]}"
          style:left="{x(along) - 6}px"
          title={name}
          aria-label={name}
          onclick={() => goToFinding(at)}
        >
          {severity === "error" ? "▼" : "▽"}
        </button>
      {/each}
    </div>
  </div>
</div>

<style>
  .scroll {
    max-height: 104px;
    margin-right: -10px;
    overflow: hidden auto;
    contain: paint;
  }

  .lanes {
    display: grid;
    grid-template-columns: fit-content(45%) minmax(0, 1fr);
    column-gap: 8px;
    padding: 12px 14px 2px 0;
  }

  .names {
    min-width: 110px;
  }

  .names p {
    height: 18px;
    font-size: var(--size-label);
    line-height: 18px;
  }

  .track {
    position: relative;
    min-height: 18px;
    border-radius: 3px;
    cursor: ew-resize;
    touch-action: none;
    outline-offset: 2px;
    -webkit-user-select: none;
    user-select: none;
  }

  svg {
    position: relative;
    display: block;
    width: 100%;
    height: 18px;
    overflow: visible;
    fill: currentColor;
  }

  path {
    stroke: currentColor;
  }

  .open {
    opacity: 0.13;
  }

  .gap {
    stroke: var(--dim);
    stroke-dasharray: 2 3;
  }

  i {
    position: absolute;
    inset-block: -2px;
    pointer-events: none;
  }

  .playhead {
    left: 0;
    width: 2px;
    border-radius: 1px;
    background: var(--accent);
  }

  .picked {
    border-radius: 3px;
    background: var(--picked);
  }

  .within {
    top: calc(var(--lane) * 18px);
    height: 18px;
  }

  .findings {
    position: relative;
    grid-area: 1 / 2;
    height: 0;
  }

  .track {
    grid-area: 1 / 2;
  }

  button {
    position: absolute;
    top: -13px;
    width: 14px;
    font-size: 9px;
    line-height: 13px;
    text-align: center;
  }
</style>
