<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import { tick } from "svelte";

  import { api } from "../backend/api";
  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import type { RequestOutline } from "../backend/types/RequestOutline";
  import type { RequestPlace } from "../backend/types/RequestPlace";
  import CopyButton from "../controls/CopyButton.svelte";
  import Fold from "../controls/Fold.svelte";
  import Segments from "../controls/Segments.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reportingUnlessGone } from "../stores/problem.svelte";
  import { coalesce } from "../timing/coalesce";
  import Pane from "./Pane.svelte";
  import RequestFindings from "./RequestFindings.svelte";
  import RequestSections from "./RequestSections.svelte";
  import TreePane from "./TreePane.svelte";

  type Form = "readable" | "json" | "changes";

  const { view }: { view: ExchangeView } = $props();
  const exchange = $derived(view.id);
  const streaming = $derived(view.streaming);

  /** The last one that was read, which stays on show until the next is. */
  let read: { exchange: ExchangeId; path: string; outline: RequestOutline } | null = $state.raw(null);
  let target: RequestPlace | null = $state.raw(null);
  let nextChange = 0;
  let wanted: Form = $state("readable");

  const isReadable = $derived.by(() => read?.outline.sections.length !== 0);
  const earlier = $derived.by(() => read?.outline.earlier ?? null);
  const forms: Partial<Record<Form, string>> = $derived({
    ...(isReadable && { readable: "Readable" }),
    json: "JSON",
    ...(earlier !== null && { changes: `Changes since ${earlier}` }),
  });
  const shown = $derived.by((): Form => (wanted in forms ? wanted : isReadable ? "readable" : "json"));

  const fetchOutline = coalesce(() =>
    reportingUnlessGone(async () => {
      const asked = { exchange, path: inspector.requestPath };
      const outline = await api.requestOutline(asked);
      if (read?.exchange !== asked.exchange || read.path !== asked.path) {
        [target, nextChange] = [outline.found, 0];
        if (asked.path) wanted = outline.found ? "readable" : "json";
      }
      read = { ...asked, outline };
    }),
  );
  $effect(() => {
    void [exchange, inspector.requestPath, streaming];
    fetchOutline();
  });
  $effect(() => {
    if (inspector.searchText) wanted = "json";
  });

  /** The mark is taken away first, so that going to the same place again scrolls there again. */
  async function goTo(place: RequestPlace | null | undefined): Promise<void> {
    if (!place) return;
    target = null;
    await tick();
    [wanted, target] = ["readable", place];
  }

  function showPath(path: string): void {
    if (read?.path === path) void goTo(read.outline.found);
    inspector.showRequest(exchange, "", path);
  }
</script>

{#snippet headers(summary: string, list: [string, string][])}
  <Fold summary="{summary} ({list.length})">
    {#each list as [name, value], at (at)}<p class="mono"><span class="dim">{name}:</span> {value}</p>{/each}
  </Fold>
{/snippet}

{#if !view.has_request}
  <p class="empty">This response was imported without its request. A HAR file has both, and so the tools' schemas.</p>
{:else}
  <RequestFindings findings={view.findings.filter(({ about_request }) => about_request)} show={showPath} />
  <header>
    <div class="row small forms">
      <Segments label="Show" options={forms} bind:value={() => shown, (form) => (wanted = form)} />
      {#if shown === "readable" && read && read.outline.changes.length > 0}
        {const changes = $derived(read.outline.changes)}
        <button class="link" data-repeats onclick={() => goTo(changes[nextChange++ % changes.length])}>
          <ArrowDown size={13} /> Next change
        </button>
      {/if}
      <span class="end"></span>
      {#if view.url !== ""}
        <CopyButton label="Copy as curl" text={() => api.curl({ exchange })}>Copy as curl</CopyButton>
      {/if}
    </div>
    {#if view.url !== "" && shown === "json"}
      <p class="mono"><b>{view.method}</b> {view.url}</p>
      {@render headers("Request headers", view.request_headers)}
      {@render headers("Response headers", view.response_headers)}
    {/if}
  </header>
  {#if shown === "json"}
    <TreePane
      title="Body, as it was sent"
      label="Request body"
      source={{ is: "request", exchange }}
      searchText={inspector.searchText}
      markedPath={inspector.requestPath}
    >
      {#snippet note()}credentials removed{/snippet}
    </TreePane>
  {:else if shown === "changes"}
    <Pane title="Line by line, with the headers" label="Request changes" source={{ is: "changes", exchange }} />
  {:else if read}
    {#key read.exchange}<RequestSections exchange={read.exchange} outline={read.outline} {target} />{/key}
  {/if}
{/if}

<style>
  header {
    flex: none;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    max-height: 50%;
    overflow-y: auto;
    padding: 10px var(--gutter);
    overflow-wrap: anywhere;
  }

  .forms {
    flex-wrap: wrap;
    gap: 6px 12px;
  }
</style>
