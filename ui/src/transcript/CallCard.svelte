<script lang="ts">
  import type { CallCard } from "../backend/types/CallCard";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import Lines from "../lines/Lines.svelte";
  import { steer } from "../stores/chatActions";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import Approval from "./Approval.svelte";
  import Files from "./Files.svelte";

  const { call }: { call: CallCard } = $props();
  const { exchange, block, status } = $derived(call);
  const counts = $derived(status.tone === "live" && !call.running);
  const shown = $derived(
    inspector.tab === "calls" && inspector.exchange === exchange && inspector.blocks.includes(block),
  );
</script>

<section
  class={["card", { shown, asks: call.asks, failed: call.result?.tone === "bad" }]}
  aria-label="Call {call.name}"
>
  <button class="row summary" title="Inspect this call" onclick={() => inspector.show(exchange, "calls", block)}>
    <ToneIcon tone={status.tone} />
    <b class="mono clip name">{call.name}</b>
    <span class="mono dim clip grow">{call.glimpse}</span>
    <span class={["status small", status.tone === "good" ? "dim" : `tone-${status.tone}`, { ticker: counts }]}>
      {status.text}
    </span>
  </button>
  {#if call.patch_bytes !== null && !call.asks}
    <div class="patch">
      <Lines
        source={{ is: "patch", exchange, block }}
        label="Patch of {call.name}"
        version={`${call.patch_bytes} ${call.growing}`}
        until={screen.isDemo || inspector.view?.id !== exchange ? null : inspector.until}
        tail={call.growing}
        most={10}
        counts={!call.growing}
      />
    </div>
  {/if}
  {#if call.result}<p class="mono result tone-{call.result.tone}">{call.result.text}</p>{/if}
  {#if call.asks}
    <Approval {call} question={call.asks} />
  {:else if call.can_cancel && inspector.until === null && !screen.isDemo}
    <p class="row small more">
      <button class="link end" onclick={() => steer({ decide: { exchange, block, decision: "cancel" } })}>
        Cancel this call
      </button>
    </p>
  {:else if call.images.length > 0}
    <div class="more"><Files files={call.images} /></div>
  {/if}
</section>

<style>
  .card {
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .failed {
    border-color: var(--bad-line);
    background: var(--bad-tint);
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

  .ticker {
    width: 13em;
    white-space: nowrap;
  }

  .result {
    display: -webkit-box;
    margin: -5px 12px 8px 31px;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
    cursor: text;
  }

  .patch + .result {
    margin-top: 7px;
  }

  .patch:has(+ .result) {
    border-bottom: 1px solid var(--line);
    border-radius: 0;
  }

  .patch {
    padding: 6px 2px 6px 6px;
    border-top: 1px solid var(--line);
    border-radius: 0 0 var(--radius-card) var(--radius-card);
    background: var(--bg);
  }

  .more {
    padding: 0 12px 8px;
  }
</style>
