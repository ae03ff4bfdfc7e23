<!-- A capture's responses, and below them the reply of the one that is selected. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { CapturePage } from "../backend/types/CapturePage";
  import Menu from "../controls/Menu.svelte";
  import PaneButton from "../controls/PaneButton.svelte";
  import ProblemLine from "../controls/ProblemLine.svelte";
  import FindingList from "../inspector/FindingList.svelte";
  import ListenerCard from "../listen/ListenerCard.svelte";
  import { captureMenu } from "../listen/recordingMenu";
  import { captures } from "../stores/captures.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { refreshCaptures } from "../stores/navigation";
  import { panes } from "../stores/panes.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { trash } from "../stores/trash.svelte";
  import Entries from "../transcript/Entries.svelte";
  import CaptureTable from "./CaptureTable.svelte";
  import CaptureTitle from "./CaptureTitle.svelte";

  const { capture }: { capture: Capture } = $props();
  let table: CapturePage | null = $state.raw(null);

  const listener = $derived(captures.listeners.find((listener) => listener.capture === capture.id));
  const row = $derived.by(() => table?.selected?.[0]);
  const view = $derived(inspector.view?.id === row?.id ? inspector.view : null);

  async function remove(): Promise<void> {
    await trash.delete({ capture: capture.id });
    await refreshCaptures();
  }
</script>

<header class="bar">
  {#if panes.isFolded("sidebar")}<PaneButton pane="sidebar" />{/if}
  <CaptureTitle {capture} />
  <span class="dim small clip grow">
    {capture.responses.toLocaleString("en")}
    {capture.responses === 1 ? "response" : "responses"}
    {#if capture.upstream && !listener}· {capture.running ? "recording" : "from"} {capture.upstream}{/if}
  </span>
  {#if capture.responses > 0}
    <Menu label="Reproduce the capture" choices={captureMenu({ capture: capture.id }, capture.name)}>Reproduce</Menu>
  {/if}
  <button class="button" onclick={() => reporting(remove)}>Delete</button>
  <PaneButton pane="inspector" />
</header>
<div class="column top">
  {#if listener}<ListenerCard {listener} />{/if}
  {#each capture.notices as notice (notice)}<p class="small tone-live" role="status">{notice}</p>{/each}
  <ProblemLine />
</div>
{#if capture.responses === 0}
  <p class="empty">
    {capture.running
      ? "Waiting for a request. Run your program with its base URL set to the tap."
      : "Nothing is left in this capture."}
  </p>
{:else}
  <CaptureTable {capture} bind:table />
  <div class="reply grow">
    {#if row && view}
      <div class="row label">
        <span class="clip grow"><b>{row.summary.source}</b> {view.about && `· ${view.about}`}</span>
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
{/if}

<style>
  .top {
    flex: none;
    padding: 12px var(--gutter) 0;
    gap: 8px;
  }

  .top:not(:has(*)) {
    display: none;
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
