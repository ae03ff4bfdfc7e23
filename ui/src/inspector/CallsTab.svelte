<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import CallPanel from "./CallPanel.svelte";

  const { view }: { view: ExchangeView } = $props();
  const shown = $derived(view.calls.filter(({ card }) => inspector.blocks.includes(card.block)));
</script>

{#if view.calls.length === 0}
  <p class="empty">
    {view.streaming || inspector.until !== null
      ? "No tool call yet."
      : view.is_reply_known
        ? "This reply made no tool call. Events shows what it did send."
        : "No tool call can be read from this file."}
  </p>
{:else}
  <div class="row chips">
    {#each view.calls as { card }, at (card.block)}
      <button
        class="button mono"
        aria-pressed={inspector.blocks.includes(card.block)}
        title={card.status.text}
        onclick={() => inspector.show(view.id, "calls", card.block)}
      >
        <ToneIcon tone={card.status.tone} />
        {at + 1}
        {card.name}
      </button>
    {/each}
    {#if shown.length === 1}
      {const figures = $derived(shown[0]?.figures ?? "")}
      <span class="dim small clip ticker" style:min-width="{figures.length / 2}em">{figures}</span>
    {/if}
  </div>
  <div class={["panels grow", { many: shown.length > 2 }]}>
    {#each shown as call (`${view.id}.${call.card.block}`)}
      <CallPanel {call} number={view.calls.indexOf(call) + 1} panelCount={shown.length} />
    {/each}
  </div>
{/if}

<style>
  .chips {
    flex: none;
    flex-wrap: wrap;
    max-height: 106px;
    overflow-y: auto;
    padding: 12px var(--gutter) 0;
    gap: 6px;
  }

  .button {
    padding-left: 7px;
    color: var(--dim);
  }

  .button[aria-pressed="true"] {
    border-color: var(--accent);
    color: var(--text);
  }

  .panels {
    min-height: 0;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    grid-auto-rows: minmax(min-content, 1fr);
    overflow-y: auto;
  }

  .many {
    grid-template-columns: repeat(2, minmax(0, 1fr));
  }
</style>
