<!-- The timeline of one request, and the scrubber across all of them. -->
<script lang="ts">
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import StepBack from "@lucide/svelte/icons/step-back";
  import StepForward from "@lucide/svelte/icons/step-forward";

  import type { PlayerRequest } from "../backend/types/PlayerRequest";
  import Lanes from "../timeline/Lanes.svelte";
  import { endOf, type Playback, SPEEDS } from "./playback.svelte";

  interface Props {
    playback: Playback;
    /** The one on the timeline. */
    request: PlayerRequest;
    goToFinding: (request: number, nth: number) => void;
  }
  const { playback, request, goToFinding }: Props = $props();
  let width = $state(0);

  const moment = $derived(playback.momentOf(playback.timed));
  const events = $derived(request.along.length);
  const hasEnded = $derived(moment === endOf(request));
  const along = $derived(hasEnded ? request.timeline.span : (request.along[moment - 1] ?? 0));
  const label = $derived.by(() => {
    if (hasEnded || moment === 0) return hasEnded ? "ended" : "no event yet";
    return `event ${moment - 1}${request.timeline.timed ? ` · ${(along / 1e6).toFixed(2)} s` : ""}`;
  });
  const timeline = $derived.by(() => {
    const scale = (width / 2 - 1) / (request.timeline_columns - 1);
    const lanes = request.timeline.lanes.map((lane) => ({
      ...lane,
      ticks: lane.ticks.map((tick) => Math.floor(tick * scale)),
    }));
    return { ...request.timeline, lanes };
  });
  const verb = $derived(playback.playing ? "Pause" : "Play");
  const share = (position: number): string => `${(100 * position) / playback.last}%`;
  const broken = $derived(
    playback.requests.flatMap((each, at) =>
      each.findings.some(({ severity }) => severity === "error") ? [(playback.starts[at] ?? 0) + endOf(each)] : [],
    ),
  );

  /** The arrows and the space bar are the player's, except where they already mean something. */
  function keydown(event: KeyboardEvent): void {
    const target = event.target as Element;
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || target.closest("select")) return;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) playback.step(event.shiftKey ? 10 * by : by);
    else if (event.key === " " && !target.closest("button")) playback.toggle();
    else return;
    event.preventDefault();
  }
</script>

<svelte:window onkeydown={keydown} />

<footer>
  <section aria-label="Timeline">
    <header class="row label">
      <span>{request.label}</span><span class="clip ticker">{request.timeline.figures}</span>
    </header>
    <Lanes
      view={{ moment: { until: Math.min(moment, events), events, along, label }, findings: request.findings }}
      {timeline}
      {along}
      blocks={playback.inspected === playback.timed ? playback.blocks : []}
      seek={(along) => playback.seek(along)}
      toggle={() => playback.toggle()}
      goToFinding={(nth) => goToFinding(playback.timed, nth)}
      bind:width
    />
  </section>
  <div class="row controls">
    <button class="button primary play" aria-label={verb} onclick={() => playback.toggle()}>
      {#if playback.playing}<Pause size={13} />{:else}<Play size={13} />{/if}
      <span>{verb}</span>
    </button>
    <button class="button icon" aria-label="Step back" title="Step back (←)" onclick={() => playback.step(-1)}>
      <StepBack size={13} />
    </button>
    <button class="button icon" aria-label="Step forward" title="Step forward (→)" onclick={() => playback.step(1)}>
      <StepForward size={13} />
    </button>
    <div class="scrubber grow" style:--played={share(playback.position)}>
      <div class="marks">
        {#each broken as position (position)}<i style:left={share(position)}></i>{/each}
      </div>
      <input
        type="range"
        aria-label="Position"
        aria-valuetext="{request.label}, {label}"
        max={playback.last}
        value={playback.position}
        oninput={({ currentTarget }) => playback.goTo(currentTarget.valueAsNumber)}
      />
    </div>
    <span class="mono dim clip ticker">{label}</span>
    <select class="button" aria-label="Speed" bind:value={playback.speed}>
      {#each SPEEDS as speed (speed)}<option value={speed}>{speed}×</option>{/each}
    </select>
  </div>
</footer>

<style>
  footer {
    padding: 8px var(--gutter) 12px;
    border-top: 1px solid var(--line);
    background: var(--pane);
  }

  /* The panes above must not jump when a request has more lanes than the one before. */
  section > :global(div) {
    height: var(--lanes);
  }

  .controls {
    margin-top: 4px;
    gap: 6px;
  }

  .button {
    height: 30px;
    min-width: 30px;
    justify-content: center;
    touch-action: manipulation;
  }

  .play {
    width: 80px;
  }

  select {
    color: inherit;
    font-family: inherit;
    text-align: center;
    appearance: none;
    cursor: pointer;
  }

  .controls .ticker {
    flex: 0 0 170px;
    margin-right: 4px;
  }

  .scrubber {
    position: relative;
    min-width: 0;
    margin: 0 6px;
  }

  .marks {
    position: absolute;
    inset: calc(50% - 2px) 7px;
    border-radius: 2px;
    background: linear-gradient(to right, var(--accent) var(--played), var(--line) 0);
  }

  i {
    position: absolute;
    top: -4px;
    width: 3px;
    height: 12px;
    margin-left: -1.5px;
    border-radius: 2px;
    background: var(--bad);
  }

  input {
    position: relative;
    display: block;
    width: 100%;
    height: 30px;
    border-radius: var(--radius);
    appearance: none;
    cursor: pointer;
    touch-action: none;
  }

  input::-webkit-slider-thumb {
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: var(--accent);
    box-shadow: 0 0 0 2px var(--pane);
    appearance: none;
  }

  input::-moz-range-thumb {
    border: 2px solid var(--pane);
    border-radius: 50%;
    background: var(--accent);
  }

  @media (width < 760px) {
    .controls .ticker {
      display: none;
    }
  }

  @media (width < 480px) {
    .play,
    select {
      width: 46px;
      padding: 0;
    }

    .play span {
      display: none;
    }
  }

  @media (pointer: coarse) {
    .button,
    input {
      height: 38px;
    }

    .button {
      min-width: 38px;
    }
  }

  @media (height < 480px) {
    section {
      display: none;
    }
  }
</style>
