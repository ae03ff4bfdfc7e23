<script lang="ts">
  import type { AttemptView } from "../backend/types/AttemptView";
  import Fold from "../controls/Fold.svelte";
  import Pane from "./Pane.svelte";

  const { view }: { view: AttemptView } = $props();
</script>

{#snippet headers(summary: string, list: [string, string][])}
  <Fold summary="{summary} ({list.length})">
    {#each list as [name, value], at (at)}<p class="mono"><span class="dim">{name}:</span> {value}</p>{/each}
  </Fold>
{/snippet}

{#if view.url === ""}
  <p class="empty">This response was imported without its request. A HAR file has both, and so the tools' schemas.</p>
{:else}
  <header>
    <p class="mono"><b>POST</b> {view.url}</p>
    {@render headers("Request headers", view.request_headers)}
    {@render headers("Response headers", view.response_headers)}
  </header>
  <Pane title="Body, as it was sent" label="Request body" source={{ is: "request", attempt: view.id }}>
    {#snippet note()}credentials removed{/snippet}
  </Pane>
{/if}

<style>
  header {
    flex: none;
    display: grid;
    gap: 6px;
    max-height: 50%;
    overflow-y: auto;
    padding: 12px var(--gutter);
    overflow-wrap: anywhere;
  }
</style>
