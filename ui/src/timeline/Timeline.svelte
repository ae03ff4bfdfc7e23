<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import StepBack from "@lucide/svelte/icons/step-back";
  import StepForward from "@lucide/svelte/icons/step-forward";

  import { api } from "../backend/api";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import Menu from "../controls/Menu.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reportingUnlessGone } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { SPEEDS, timelinePlayer } from "../stores/timelinePlayer.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import Lanes from "./Lanes.svelte";

  /** `version` changes when the exchange may have, but not when only the moment on show does. */
  const { view, version }: { view: ExchangeView; version: unknown } = $props();
  /** A live stream is drawn no more often than this, which leaves the frames to its input. */
  const REDRAW_MS = 120;

  let width = $state(0);
  let folded = $state(innerHeight < 700);
  const id = $derived(view.id);
  const timeline = $derived(timelinePlayer.timeline?.id === id ? timelinePlayer.timeline : null);

  const fetchTimeline = coalesce(async () => {
    const live = inspector.view?.streaming;
    await reportingUnlessGone(async () => {
      const columns = Math.max(1, Math.floor(width / 2));
      timelinePlayer.timeline = await api.timeline({ exchange: id, columns });
    });
    if (live) await pause(REDRAW_MS);
  });

  $effect(() => {
    void [id, version, width];
    fetchTimeline();
  });

  /** The arrows are the timeline's, except where they already mean something. */
  function keydown(event: KeyboardEvent): void {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const taken = (event.target as Element).closest("input, textarea, [role=tablist], [role=separator], .floating");
    if (!by || taken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    timelinePlayer.step(event.shiftKey ? 10 * by : by);
  }
</script>

<svelte:window onkeydown={keydown} />

<section aria-label="Timeline">
  <header class="row label">
    <button class="link" aria-expanded={!folded} onclick={() => (folded = !folded)}>
      Timeline <ChevronDown size={12} style={folded ? "rotate: -90deg" : ""} />
    </button>
    <span class="clip ticker" title={timeline?.figures}>{timeline?.figures}</span>
  </header>
  {#if !folded}<div inert={screen.isDemo}>
      <Lanes
        {view}
        {timeline}
        along={timelinePlayer.along}
        blocks={inspector.blocks}
        highlight={inspector.highlight}
        seek={(along) => timelinePlayer.drag(along)}
        toggle={() => timelinePlayer.toggle()}
        goToFinding={(at) => inspector.goToFinding(at)}
        bind:width
      />
    </div>{/if}
  {#if !screen.isDemo}<div class="row controls">
      <button
        class="button icon"
        data-repeats
        aria-label="Step back"
        title="Step back (←)"
        onclick={() => timelinePlayer.step(-1)}
      >
        <StepBack size={13} />
      </button>
      <button
        class="button play"
        aria-label={timelinePlayer.isMoving ? "Pause" : "Play"}
        onclick={() => timelinePlayer.toggle()}
      >
        {#if timelinePlayer.isMoving}<Pause size={13} /><span>Pause</span>{:else}<Play size={13} /><span>
            Play
          </span>{/if}
      </button>
      <button
        class="button icon"
        data-repeats
        aria-label="Step forward"
        title="Step forward (→)"
        disabled={timelinePlayer.isNow}
        onclick={() => timelinePlayer.step(1)}
      >
        <StepForward size={13} />
      </button>
      <Menu
        label="Speed"
        choices={SPEEDS.map((speed) => ({
          text: `${speed}×`,
          chosen: speed === timelinePlayer.speed,
          pick: () => (timelinePlayer.speed = speed),
        }))}
      >
        {timelinePlayer.speed}×
      </Menu>
      <span class="mono dim clip ticker moment">{view.moment.label}</span>
      <button
        class={["button", { primary: !timelinePlayer.isNow }]}
        aria-pressed={timelinePlayer.isNow}
        onclick={() => timelinePlayer.toNow()}
      >
        {#if view.streaming && timelinePlayer.isNow}<ToneIcon tone="live" />{/if}
        {view.streaming ? "Live" : "End"}
      </button>
    </div>{/if}
</section>

<style>
  section {
    flex: none;
    padding: 8px var(--gutter) 12px;
    border-top: 1px solid var(--line);
  }

  .controls {
    margin-top: 6px;
    gap: 6px;
  }

  .controls :global(.menu-button) {
    flex: none;
  }

  .play {
    width: 74px;
  }

  @container (width < 460px) {
    .controls {
      gap: 4px;
    }

    .play {
      width: auto;
      padding: 0 6px;
    }

    .play span {
      display: none;
    }

    .moment {
      font-family: inherit;
    }
  }
</style>
