<!-- The edge of a side pane. It drags, takes the arrow keys, and folds its pane on Enter or a double click. -->
<script lang="ts">
  import { panes } from "../stores/panes.svelte";

  const { pane }: { pane: "sidebar" | "inspector" } = $props();
  const [least, most] = $derived(pane === "sidebar" ? [0.1, 0.3] : [0.25, 0.65]);
  const share = $derived(panes.layout?.[pane] ?? least);
  const resize = (to: number): void => panes.change({ [pane]: Math.min(most, Math.max(least, to)) });

  function drag(event: PointerEvent & { currentTarget: HTMLElement }): void {
    if (event.type === "pointerdown") return event.currentTarget.setPointerCapture(event.pointerId);
    if (event.currentTarget.hasPointerCapture(event.pointerId)) {
      const fromLeft = event.clientX / innerWidth;
      resize(pane === "sidebar" ? fromLeft : 1 - fromLeft);
    }
  }

  function keydown({ key }: KeyboardEvent): void {
    const by = { ArrowLeft: -0.02, ArrowRight: 0.02 }[key];
    if (by) resize(share + (pane === "sidebar" ? by : -by));
    if (key === "Enter") panes.toggle(pane);
  }
</script>

<div
  class={pane}
  role="separator"
  tabindex="0"
  aria-orientation="vertical"
  aria-label="Width of the {pane}"
  aria-valuenow={Math.round(share * 100)}
  onpointerdown={drag}
  onpointermove={drag}
  ondblclick={() => panes.toggle(pane)}
  onkeydown={keydown}
></div>

<style>
  div {
    position: absolute;
    inset-block: 0;
    z-index: 2;
    width: 5px;
    cursor: col-resize;
    touch-action: none;
    -webkit-user-select: none;
    user-select: none;
  }

  div:is(:hover, :focus-visible) {
    background: var(--picked);
  }

  .sidebar {
    right: -3px;
  }

  .inspector {
    left: -3px;
  }
</style>
