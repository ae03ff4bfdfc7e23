<script lang="ts">
  import type { CallView } from "../backend/types/CallView";
  import { chat } from "../chat/chat.svelte";
  import Mistakes from "./Mistakes.svelte";
  import Pane from "./Pane.svelte";
  import Steps from "./Steps.svelte";

  /** `among` is how many panels share the tab. */
  const { call, number, among }: { call: CallView; number: number; among: number } = $props();
  const { attempt, block, name } = $derived(call.card);
  const version = $derived(call.open ? chat.revision : call.json.text + call.figures);
  /** Where it stopped matters most in an input that is growing or broken. */
  const tail = $derived(call.open || call.fault !== null);
</script>

<article class={["column", { shares: among > 1 }]} aria-label="Call {number}: {name}">
  <header>
    {#if among > 1}
      <div class="row small">
        <b class="mono clip">{number} {name}</b><span class="dim clip end">{call.figures}</span>
      </div>
    {/if}
    <Steps steps={call.steps} />
    {#if call.fault}<p class="small tone-bad">{call.fault}</p>{/if}
  </header>
  <Pane title="Snapshot" label="Snapshot" source={{ is: "snapshot", attempt, block }} {version} {tail}>
    {#snippet note()}<span class="mono path">{call.path}</span>{/snippet}
  </Pane>
  <Pane
    title="partial_json, as it arrived"
    label="Raw input"
    source={{ is: "raw", attempt, block }}
    {version}
    {tail}
    most={among > 1 ? 2 : 7}
    least={among > 1 ? 1 : 3}
  >
    {#snippet note()}<span class="tone-{call.json.tone}">{call.json.text}</span>{/snippet}
  </Pane>
  {#if call.result}
    {const { tone, text } = $derived(call.result)}
    <Pane
      title="Result"
      label="Result"
      source={{ is: "result", attempt, block }}
      version={text}
      most={among > 1 ? 2 : 12}
    >
      {#snippet note()}<span class="tone-{tone}">{text}</span>{/snippet}
    </Pane>
  {/if}
  {#if call.mistakes}<Mistakes mistakes={call.mistakes} />{/if}
</article>

<style>
  article {
    min-height: auto;
  }

  .shares {
    margin-top: 12px;
    border-top: 3px double var(--line);
  }

  .shares + :global(.shares) {
    margin-top: 0;
  }

  header {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 10px var(--gutter) 12px;
  }

  .path {
    font-size: var(--size-label);
  }
</style>
