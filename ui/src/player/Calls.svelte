<!-- The calls of the request that is inspected: each one's snapshot, fragments and result. -->
<script lang="ts">
  import CallChoice from "../inspector/CallChoice.svelte";
  import CallFrame from "../inspector/CallFrame.svelte";
  import Mistakes from "../inspector/Mistakes.svelte";
  import Pane from "../inspector/Pane.svelte";
  import { RAW, RESULT, SNAPSHOT } from "../inspector/paneSizes";
  import type { Playback } from "./playback.svelte";
  import { valueAt } from "./track";

  const { playback }: { playback: Playback } = $props();
  const exchange = $derived(playback.inspected);
  const until = $derived(playback.momentOf(exchange));
  const calls = $derived(
    playback.callsOf(exchange).flatMap((call) => {
      const stage = valueAt(call.stage, until);
      if (!stage) return [];
      const status = { tone: stage.tone, text: valueAt(call.status, until) ?? "" };
      return { ...call, ...stage, status, figures: valueAt(call.figures, until) ?? "" };
    }),
  );
  const shown = $derived(calls.filter(({ block }) => playback.blocks.includes(block)));
  const shares = $derived(shown.length > 1);
</script>

{#if calls.length === 0}
  <p class="empty">
    {playback.requests[exchange]?.calls.length === 0 && !playback.playing
      ? "This reply made no tool call."
      : "Each tool call's input will grow here, fragment by fragment."}
  </p>
{:else}
  <CallChoice
    {calls}
    shown={playback.blocks}
    figures={shown[0]?.figures ?? ""}
    pick={(block) => playback.inspect(exchange, block)}
  >
    {#each shown as call (`${exchange}.${call.block}`)}
      {const { block, name, figures, steps, fault, growing, json, result, mistakes } = $derived(call)}
      {const tail = $derived(growing || fault !== null)}
      {#snippet footer()}<Mistakes {mistakes} />{/snippet}
      <CallFrame
        {name}
        number={calls.indexOf(call) + 1}
        {shares}
        {figures}
        {steps}
        {fault}
        footer={!growing && mistakes.length > 0 ? footer : undefined}
      >
        <Pane
          title={call.snapshot_title}
          label="Snapshot"
          source={{ is: "snapshot", exchange, block }}
          {until}
          {tail}
          {growing}
          {...SNAPSHOT}
        >
          {#snippet note()}<span class="mono path">{valueAt(call.path, until)}</span>{/snippet}
        </Pane>
        <Pane
          title={call.raw_title}
          label="Raw input"
          source={{ is: "raw", exchange, block }}
          {until}
          {tail}
          {growing}
          {...RAW}
        >
          {#snippet note()}<span class="tone-{json.tone}">{json.text}</span>{/snippet}
        </Pane>
        {#if result}
          <Pane title="Result" label="Result" source={{ is: "result", exchange, block }} {...RESULT}>
            {#snippet note()}<span class="tone-{result.tone}">{result.text}</span>{/snippet}
          </Pane>
        {/if}
      </CallFrame>
    {/each}
  </CallChoice>
{/if}

<style>
  .path {
    font-size: var(--size-label);
  }
</style>
