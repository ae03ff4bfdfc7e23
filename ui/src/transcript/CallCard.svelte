<script lang="ts">
  import { api } from "../backend/api";
  import type { CallCard } from "../backend/types/CallCard";
  import type { Choice } from "../controls/choice";
  import { copying } from "../controls/contextMenu";
  import Lines from "../lines/Lines.svelte";
  import { steer } from "../stores/chatActions";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import Approval from "./Approval.svelte";
  import CallForm from "./CallForm.svelte";
  import CallSummary from "./CallSummary.svelte";
  import Files from "./Files.svelte";

  const { call }: { call: CallCard } = $props();
  const { exchange, block, status } = $derived(call);
  const counts = $derived(status.tone === "live" && !call.running);
  const shown = $derived(
    inspector.tab === "calls" && inspector.exchange === exchange && inspector.blocks.includes(block),
  );
  const canCancel = $derived(call.can_cancel && inspector.until === null && !screen.isDemo);

  const inspect = (): void => inspector.show(exchange, "calls", block);
  const cancel = (): void => steer({ decide: { exchange, block, decision: "cancel" } });

  function menu(): Choice[] {
    const text = (is: "raw" | "result") => () => api.sourceText({ source: { is, exchange, block }, until: null });
    const choices = [{ text: "Inspect this call", pick: inspect }, copying("Copy the input", text("raw"))];
    if (call.result) choices.push(copying("Copy the result", text("result")));
    if (canCancel) choices.push({ text: "Cancel this call", pick: cancel });
    return choices;
  }
</script>

{#snippet patch()}
  <Lines
    source={{ is: "patch", exchange, block }}
    label="Patch of {call.name}"
    version={`${call.patch_bytes} ${call.growing}`}
    until={screen.isDemo || inspector.view?.id !== exchange ? null : inspector.until}
    tail={call.growing}
    most={10}
    counts={!call.growing}
  />
{/snippet}

<CallSummary
  name={call.name}
  glimpse={call.glimpse}
  {status}
  result={call.result}
  {counts}
  {shown}
  asks={status.tone === "asking"}
  {inspect}
  {menu}
  patch={call.patch_bytes !== null && !call.asks ? patch : undefined}
>
  {#if call.asks}
    <Approval {call} question={call.asks} />
  {:else if call.form}
    {#key call.form.serial}<CallForm form={call.form} {exchange} />{/key}
  {:else if canCancel}
    <p class="row small more">
      <button class="link end" onclick={cancel}> Cancel this call </button>
    </p>
  {:else if call.images.length > 0}
    <div class="more"><Files files={call.images} /></div>
  {/if}
</CallSummary>

<style>
  .more {
    padding: 0 12px 8px;
  }
</style>
