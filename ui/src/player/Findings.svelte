<!-- The findings of all requests, whatever the moment. -->
<script lang="ts">
  import FindingCards from "../inspector/FindingCards.svelte";
  import type { Playback } from "./playback.svelte";

  const { playback, goTo }: { playback: Playback; goTo: (request: number, nth: number) => void } = $props();
  const found = $derived([...playback.requests.entries()].filter(([, { findings }]) => findings.length > 0));
</script>

{#if found.length === 0}
  <p class="empty">No findings: Blockstop saw nothing wrong here.</p>
{:else}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div role="region" aria-label="Findings" tabindex="0">
    {#each found as [at, { label, summary, findings }] (at)}
      <h2 class="row label"><span>{label}</span><span class="clip end">{summary}</span></h2>
      <FindingCards {findings} goTo={(nth) => goTo(at, nth)} />
    {/each}
  </div>
{/if}

<style>
  div {
    padding: 0 var(--gutter) var(--gutter);
    overflow-y: auto;
  }

  h2 {
    margin: 14px 0 6px;
    white-space: nowrap;
  }
</style>
