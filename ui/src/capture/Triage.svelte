<!-- A capture's responses as a table, and below them the reply of the one that is selected. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { CapturePage } from "../backend/types/CapturePage";
  import FindingList from "../inspector/FindingList.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reporting } from "../stores/problem.svelte";
  import Entries from "../transcript/Entries.svelte";
  import CaptureTable from "./CaptureTable.svelte";

  const { capture }: { capture: Capture } = $props();
  let table: CapturePage | null = $state.raw(null);

  const row = $derived.by(() => table?.selected?.[0]);
  const view = $derived(inspector.view?.id === row?.id ? inspector.view : null);
</script>

<CaptureTable {capture} bind:table />
<div class="reply grow">
  {#if row && view}
    <div class="row label">
      <span class="grow about"><b>{row.summary.source}</b> {view.about && `· ${view.about}`}</span>
      {#if capture.upstream !== null}
        <button
          class={["link", { accent: row.pinned }]}
          aria-pressed={row.pinned}
          title="Never remove it to keep the disk budget"
          onclick={() => reporting(() => api.pin({ exchange: row.id, pinned: !row.pinned }))}
        >
          <Pin size={12} />
          {row.pinned ? "Pinned" : "Pin"}
        </button>
      {/if}
    </div>
    {#if view.origin}<p class="small dim origin">{view.origin}</p>{/if}
    <Entries entries={view.entries ?? []} />
    <FindingList {view} />
  {/if}
</div>

<style>
  .about {
    overflow-wrap: anywhere;
  }

  .origin {
    margin-top: -8px;
  }

  .reply {
    min-height: 0;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 12px;
    padding: 16px var(--gutter);
    overflow-y: auto;
  }
</style>
