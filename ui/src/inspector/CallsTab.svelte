<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import CallChoice from "./CallChoice.svelte";
  import CallPanel from "./CallPanel.svelte";
  import TextPanes from "./TextPanes.svelte";

  const { view }: { view: ExchangeView } = $props();
  const shown = $derived(view.calls.filter(({ card }) => inspector.blocks.includes(card.block)));
  const verdict = $derived.by(() => {
    if (view.streaming || inspector.until !== null) return "No tool call yet.";
    return view.is_reply_known ? "This reply made no tool call." : "No tool call can be read from this file.";
  });
</script>

{#if view.texts.length > 0}
  <TextPanes {view} {verdict} />
{:else if view.calls.length === 0}
  <p class="empty">{verdict}<br /><span class="small">{view.summary}</span></p>
{:else}
  <CallChoice
    calls={view.calls.map(({ card }) => card)}
    shown={shown.map(({ card }) => card.block)}
    figures={shown[0]?.figures ?? ""}
    abreast={screen.isPresenting}
    pick={(block) => inspector.show(view.id, "calls", block)}
  >
    {#each shown as call (`${view.id}.${call.card.block}`)}
      <CallPanel {call} number={view.calls.indexOf(call) + 1} panelCount={shown.length} />
    {/each}
  </CallChoice>
{/if}
