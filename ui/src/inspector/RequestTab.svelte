<script lang="ts">
  import { api } from "../backend/api";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import CopyButton from "../controls/CopyButton.svelte";
  import Fold from "../controls/Fold.svelte";
  import Segments from "../controls/Segments.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import Pane from "./Pane.svelte";
  import TreePane from "./TreePane.svelte";

  const { view }: { view: ExchangeView } = $props();
  const exchange = $derived(view.id);
  const blamesClient = $derived(view.findings.some(({ blames_client }) => blames_client));
  const isPointedAt = $derived(inspector.searchText !== "" || inspector.requestPath !== "");
  let shown: "body" | "changes" = $derived(blamesClient && !isPointedAt ? "changes" : "body");
</script>

{#snippet headers(summary: string, list: [string, string][])}
  <Fold summary="{summary} ({list.length})">
    {#each list as [name, value], at (at)}<p class="mono"><span class="dim">{name}:</span> {value}</p>{/each}
  </Fold>
{/snippet}

{#if !view.has_request}
  <p class="empty">This response was imported without its request. A HAR file has both, and so the tools' schemas.</p>
{:else}
  <header>
    {#if view.url !== ""}
      <p class="mono"><b>{view.method}</b> {view.url}</p>
      {@render headers("Request headers", view.request_headers)}
      {@render headers("Response headers", view.response_headers)}
    {/if}
    <div class="row small">
      <Segments label="Show" options={{ body: "Body", changes: "What changed" }} bind:value={shown} />
      <span class="end"></span>
      {#if view.url !== ""}
        <CopyButton label="Copy as curl" text={() => api.curl({ exchange })}>Copy as curl</CopyButton>
      {/if}
    </div>
  </header>
  {#if shown === "body"}
    <TreePane
      title="Body, as it was sent"
      label="Request body"
      source={{ is: "request", exchange }}
      searchText={inspector.searchText}
      markedPath={inspector.requestPath}
    >
      {#snippet note()}credentials removed{/snippet}
    </TreePane>
  {:else}
    <Pane title="Against the request before it" label="Request changes" source={{ is: "changes", exchange }} />
  {/if}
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
