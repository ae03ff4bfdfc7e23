<!-- The strip under a demo: its caption, and the presenter's controls and keys. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Maximize from "@lucide/svelte/icons/maximize";
  import Minimize from "@lucide/svelte/icons/minimize";
  import Pencil from "@lucide/svelte/icons/pencil";
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import Unplug from "@lucide/svelte/icons/unplug";
  import X from "@lucide/svelte/icons/x";

  import { platform } from "../backend/platform";
  import type { DemoView } from "../backend/types/DemoView";
  import Menu from "../controls/Menu.svelte";
  import ProblemLine from "../controls/ProblemLine.svelte";
  import { demoPlayer, SPEEDS } from "../stores/demoPlayer.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { present, showChat } from "../stores/navigation";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";

  const { view }: { view: DemoView } = $props();
  const [beat, beats] = $derived(view.beat);
  const tab = $derived(view.tab);
  let editing = $state(false);

  function keydown(event: KeyboardEvent): void {
    const target = event.target as Element;
    const taken = target.closest("input, textarea, .floating") ?? document.querySelector(".modal");
    if (taken || event.altKey || event.ctrlKey || event.metaKey) return;
    const far = event.shiftKey ? 10 : 1;
    const act = {
      " ": () => demoPlayer.steer("next"),
      pagedown: () => demoPlayer.steer("next"),
      pageup: () => demoPlayer.steer("back"),
      arrowright: () => demoPlayer.steer({ step: far }),
      arrowleft: () => demoPlayer.steer({ step: -far }),
      c: () => demoPlayer.steer("cut"),
      r: () => demoPlayer.steer("reset"),
      "+": () => demoPlayer.changeSpeed(1),
      "=": () => demoPlayer.changeSpeed(1),
      "-": () => demoPlayer.changeSpeed(-1),
      e: () => (editing = view.can_caption),
      f: () => present(!screen.isPresenting),
      f5: () => present(true),
      escape: () => present(false),
    }[event.key.toLowerCase()];
    if (!act) return;
    // A clicker's keys mean the same wherever the last click has left the focus.
    event.preventDefault();
    event.stopPropagation();
    act();
  }

  function finish(text: string): void {
    if (editing && text !== view.caption) demoPlayer.caption(text);
    editing = false;
  }

  $effect(() => {
    inspector.tab = tab;
  });

  $effect(() => {
    void beat;
    inspector.follow();
  });
</script>

<svelte:window onkeydowncapture={keydown} />

<footer class="column" aria-label="Demo">
  <progress value={beat} max={beats} aria-label="Beats"></progress>
  <ProblemLine />
  <div class="row caption" aria-live="polite">
    {#if editing}
      <input
        class="field"
        aria-label="Caption"
        data-saves-on-blur
        placeholder={view.description}
        value={view.caption}
        onblur={({ currentTarget }) => finish(currentTarget.value)}
        onkeydown={({ key, keyCode, currentTarget }) => {
          if (key === "Escape") editing = false;
          if (key === "Enter" && keyCode !== 229) finish(currentTarget.value);
        }}
        {@attach (input) => (input.focus(), input.select())}
      />
    {:else if beat === 0}
      <p class="dim">Space goes to the next beat. C cuts the connection.</p>
    {:else}
      <p>{view.caption || view.description}</p>
    {/if}
  </div>
  <div class="row controls">
    <button
      class="button icon"
      data-repeats
      aria-label="Back"
      title="Back (Page Up)"
      onclick={() => demoPlayer.steer("back")}
    >
      <ChevronLeft size={14} />
    </button>
    <button class="button primary" data-repeats title="Next beat (Space)" onclick={() => demoPlayer.steer("next")}>
      Next <ChevronRight size={14} />
    </button>
    <span class="small dim clip grow place" role="status">
      {beat} of {beats}<span class="words">{view.label && ` · ${view.label}`}</span>
    </span>
    {#if !screen.isPresenting}
      <button
        class="button"
        aria-label="Edit the caption"
        title="Edit the caption (E)"
        disabled={!view.can_caption}
        onclick={() => (editing = true)}
      >
        <Pencil size={12} /><span class="words">Caption</span>
      </button>
    {/if}
    <button
      class="button"
      title="Cut the connection (C)"
      disabled={!view.can_cut}
      onclick={() => demoPlayer.steer("cut")}
    >
      <Unplug size={13} /> Cut
    </button>
    <button class="button" aria-label="Reset" title="Back to the start (R)" onclick={() => demoPlayer.steer("reset")}>
      <RotateCcw size={12} /><span class="words">Reset</span>
    </button>
    <Menu
      label="Speed (+ and −)"
      choices={SPEEDS.map((speed) => ({
        text: `${speed}×`,
        chosen: speed === demoPlayer.speed,
        pick: () => (demoPlayer.speed = speed),
      }))}
    >
      {demoPlayer.speed}×
    </Menu>
    {#if screen.isPresenting}
      <button class="button" title="Stop presenting (Escape)" onclick={() => present(false)}>
        <Minimize size={12} /> Leave
      </button>
    {:else}
      <button class="button" onclick={() => reporting(() => platform.save("demo"))}> Export… </button>
      <button class="button" onclick={() => dialog.open({ is: "share", of: "demo", title: view.info.title })}>
        Share…
      </button>
      <button class="button" title="Full screen (F)" onclick={() => present(true)}>
        <Maximize size={12} /> Present
      </button>
      <button class="button icon" aria-label="Close the demo" title="Close the demo" onclick={() => showChat()}>
        <X size={14} />
      </button>
    {/if}
  </div>
</footer>

<style>
  footer {
    flex: none;
    padding: 0 var(--gutter) 10px;
    background: var(--bg);
  }

  progress {
    width: auto;
    height: 2px;
    margin: 0 calc(-1 * var(--gutter));
  }

  .caption {
    min-height: 68px;
    max-height: 30vh;
    padding: 6px 0;
    align-items: safe center;
    justify-content: center;
    font-size: 18px;
    line-height: 1.35;
    text-align: center;
    text-wrap: balance;
    overflow: hidden auto;
    overflow-wrap: anywhere;
  }

  .caption > * {
    max-width: 860px;
  }

  .controls {
    gap: 6px;
    font-variant-numeric: tabular-nums;
    container-type: inline-size;
  }

  @container (width < 820px) {
    .words {
      display: none;
    }
  }

  .place {
    margin-left: 6px;
  }

  .primary {
    padding-right: 5px;
    gap: 2px;
  }
</style>
