<script lang="ts">
  import type { CallCard } from "../backend/types/CallCard";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { focus } from "../inspector/focus.svelte";
  import Lines from "../lines/Lines.svelte";
  import { chat } from "./chat.svelte";

  const { call }: { call: CallCard } = $props();
  const { attempt, block, status } = $derived(call);
  const shown = $derived(focus.tab === "calls" && focus.attempt === attempt && focus.blocks.includes(block));

  function decide(approve: boolean): void {
    chat.steer({ decide: { attempt, block, approve } });
  }
</script>

<section class={["card", { shown, asks: call.asks }]} aria-label="Call {call.name}">
  <button class="row summary" title="Inspect this call" onclick={() => focus.show(attempt, "calls", block)}>
    <ToneIcon tone={status.tone} />
    <b class="mono clip name">{call.name}</b>
    <span class="mono dim clip grow">{call.glimpse}</span>
    <span class="status small {status.tone === 'good' ? 'dim' : `tone-${status.tone}`}">{status.text}</span>
  </button>
  {#if call.asks}
    <div class="input">
      <Lines source={{ is: "snapshot", attempt, block }} label="Input to approve" most={14} counts />
    </div>
    <div class="row decision">
      <span class="dim small grow">{call.asks}</span>
      <button class="button" onclick={() => decide(false)}>Deny</button>
      <button class="button primary" onclick={() => decide(true)}>Approve</button>
    </div>
  {/if}
</section>

<style>
  .card {
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .shown {
    border-color: var(--accent);
  }

  .asks {
    border-color: var(--caret);
  }

  .summary {
    width: 100%;
    height: 36px;
    padding: 0 12px 0 10px;
    border-radius: inherit;
  }

  .name {
    flex: 0 1 auto;
  }

  .status {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  .input {
    padding: 8px 2px 8px 6px;
    border-block: 1px solid var(--line);
    background: var(--bg);
  }

  .decision {
    padding: 8px 12px;
    line-height: 1.4;
  }
</style>
