<!-- A capture's responses, and below them the reply of the one that is selected. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { VList, type VListHandle } from "virtua/svelte";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { Captured } from "../backend/types/Captured";
  import Entries from "../chat/Entries.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import FindingList from "../inspector/FindingList.svelte";
  import { focus } from "../inspector/focus.svelte";
  import { captures } from "./captures.svelte";

  const { capture, responses }: { capture: Capture; responses: Captured[] } = $props();
  const ROW = 32;

  let list: VListHandle | undefined = $state();
  let deleting = $state(false);
  let onlyBroken = $state(false);
  const shown = $derived(onlyBroken ? responses.filter(({ summary }) => summary.broken) : responses);
  const position = $derived(shown.findIndex(({ id }) => id === captures.selected));

  function step(event: KeyboardEvent): void {
    const next = shown[position + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? NaN)];
    if (!next) return;
    event.preventDefault();
    captures.selected = next.id;
  }

  $effect(() => {
    const [handle, index] = [list, position];
    if (index >= 0) untrack(() => handle?.scrollToIndex(index, { align: "nearest" }));
  });
</script>

<header class="bar">
  <h1 class="clip"><b>{capture.name}</b></h1>
  <span class="dim small clip grow">
    {capture.responses.toLocaleString("en")}
    {capture.responses === 1 ? "response" : "responses"}
  </span>
  {#if capture.broken > 0 && capture.broken < capture.responses}
    <button
      class={["button", { primary: onlyBroken }]}
      aria-pressed={onlyBroken}
      onclick={() => (onlyBroken = !onlyBroken)}
    >
      {capture.broken.toLocaleString("en")} broken
    </button>
  {/if}
  <button
    class={["button", { "tone-bad": deleting }]}
    onclick={() => (deleting ? captures.remove(capture.id) : (deleting = true))}
    onblur={() => (deleting = false)}
  >
    {deleting ? "Delete this capture?" : "Delete"}
  </button>
</header>
{#if responses.length > 1}
  <div class="responses" style:height="min(38vh, {shown.length * ROW + 13}px)">
    <VList
      bind:this={list}
      data={shown}
      getKey={({ id }) => id}
      itemSize={ROW}
      role="listbox"
      aria-label="Responses"
      tabindex={0}
      onkeydown={step}
    >
      {#snippet children({ id, summary })}
        <button
          class="list-item row"
          role="option"
          tabindex="-1"
          aria-selected={id === captures.selected}
          onclick={() => (captures.selected = id)}
        >
          <ToneIcon tone={summary.broken ? "bad" : summary.odd ? "quiet" : "good"} />
          <span class="clip" title={summary.source}>{summary.source}</span>
          <span class="mono dim clip grow">{summary.tools.join(", ")}</span>
          <span class="mono outcome {summary.broken ? 'tone-bad' : summary.odd ? 'tone-live' : 'dim'}">
            {summary.outcome}
          </span>
        </button>
      {/snippet}
    </VList>
  </div>
{/if}
<div class="reply grow">
  {#if captures.selected !== null}
    {#await api.replyOf(captures.selected) then [about, entries]}
      <p class="label">{about}</p>
      <Entries {entries} />
      {#if focus.view?.id === captures.selected}<FindingList view={focus.view} />{/if}
    {:catch error}
      <p class="alert" role="alert">{error}</p>
    {/await}
  {/if}
</div>

<style>
  .responses {
    flex: none;
    padding: 6px 8px;
    border-bottom: 1px solid var(--line);
  }

  .list-item {
    height: 32px;
    margin: 0;
  }

  [aria-selected="true"] {
    background: var(--accent-tint);
  }

  .outcome {
    flex: none;
  }

  .reply {
    min-height: 0;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 12px;
    padding: 20px var(--margin);
    overflow-y: auto;
  }
</style>
