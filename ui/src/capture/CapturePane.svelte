<!-- A capture, as a table, or else as a run or a resend's variants. -->
<script lang="ts">
  import Share from "@lucide/svelte/icons/share";

  import type { Capture } from "../backend/types/Capture";
  import Menu from "../controls/Menu.svelte";
  import PaneButton from "../controls/PaneButton.svelte";
  import ProblemLine from "../controls/ProblemLine.svelte";
  import Segments from "../controls/Segments.svelte";
  import ListenerCard from "../listen/ListenerCard.svelte";
  import { captureMenu, share } from "../listen/recordingMenu";
  import Resend from "../resend/Resend.svelte";
  import { captures } from "../stores/captures.svelte";
  import { goToNextFinding } from "../stores/findings";
  import { panes } from "../stores/panes.svelte";
  import { screen } from "../stores/screen.svelte";
  import { trash } from "../stores/trash.svelte";
  import CaptureTitle from "./CaptureTitle.svelte";
  import Run from "./Run.svelte";
  import Triage from "./Triage.svelte";

  const { capture }: { capture: Capture } = $props();
  const listener = $derived(captures.listeners.find((listener) => listener.capture === capture.id));
  const view = $derived(captures.view ?? "run");
  const choices = $derived(captureMenu({ capture: capture.id }, capture.name));
  /** Below this width, the header's buttons become one menu. */
  const ROOMY = 540;
  let width = $state(ROOMY);
  const isNarrow = $derived(width < ROOMY);

  const remove = (): Promise<boolean> => trash.deleteCapture(capture.id);

  function keydown(event: KeyboardEvent): void {
    const { key, target, ctrlKey, metaKey, altKey, shiftKey } = event;
    const isTyping = target instanceof Element && target.closest("input, textarea, [role=dialog], [role=menu]");
    if (key.toLowerCase() !== "n" || ctrlKey || metaKey || altKey || isTyping) return;
    event.preventDefault();
    void goToNextFinding(shiftKey);
  }
</script>

<svelte:window onkeydown={keydown} />

<header class="bar" bind:clientWidth={width}>
  {#if panes.isFolded("sidebar")}<PaneButton pane="sidebar" />{/if}
  <CaptureTitle {capture} />
  <span class="dim small count" title={capture.upstream}>
    {#if captures.view === "table" && !isNarrow}
      {capture.responses.toLocaleString("en")}
      {capture.responses === 1 ? "response" : "responses"}
    {/if}
    {#if capture.running && !listener && !capture.is_resend}<span class="tone-live">recording</span>{/if}
  </span>
  {#if capture.responses > 0}
    <Segments
      label="Show as"
      options={{ run: capture.is_resend ? "Variants" : "Run", table: "Table" }}
      bind:value={() => view, (next) => screen.changeCapture({ view: next })}
    />
  {/if}
  {#if capture.responses > 0 && isNarrow}
    <Menu label="This capture" choices={[...choices, { text: "Delete", pick: remove }]} />
  {:else}
    {#if capture.responses > 0}
      <Menu label="Reproduce the capture" {choices}>Reproduce</Menu>
      <button
        class="button icon"
        aria-label="Share…"
        title="Share…"
        onclick={() => share({ capture: capture.id }, capture.name)}
      >
        <Share size={14} />
      </button>
    {/if}
    <button class="button" onclick={remove}>Delete</button>
  {/if}
  {#if !captures.isComparing}<PaneButton pane="inspector" />{/if}
</header>
<div class="column top">
  {#if listener}<ListenerCard {listener} />{/if}
  {#each capture.notices as notice (notice)}<p class="small tone-live" role="status">{notice}</p>{/each}
  <ProblemLine />
</div>
{#if capture.is_resend && view === "run"}
  <Resend {capture} />
{:else if capture.responses === 0 || (capture.requests === 0 && capture.running && view === "run")}
  <p class="empty">
    {capture.running ? "Waiting for a request." : "Nothing is left in this capture."}
    {#if listener}Run your program with its base URL set to the tap.{/if}
  </p>
{:else if view === "table"}
  <Triage {capture} />
{:else}
  <Run {capture} />
{/if}

<style>
  .count {
    flex: 1 0 auto;
  }

  .top {
    flex: none;
    padding: 12px var(--gutter) 0;
    gap: 8px;
  }

  .top:not(:has(*)) {
    display: none;
  }
</style>
