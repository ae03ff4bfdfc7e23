<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import { inspector } from "../stores/inspector.svelte";
  import CallChoice from "./CallChoice.svelte";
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
  <CallChoice
    calls={view.calls.map(({ card }) => card)}
    shown={shown.map(({ card }) => card.block)}
    figures={shown[0]?.figures ?? ""}
    pick={(block) => inspector.show(view.id, "calls", block)}
  >
    {#each shown as call (`${view.id}.${call.card.block}`)}
      <CallPanel {call} number={view.calls.indexOf(call) + 1} panelCount={shown.length} />
    {/each}
  </CallChoice>
{/if}
