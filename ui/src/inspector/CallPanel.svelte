<script lang="ts">
  import type { CallView } from "../backend/types/CallView";
  import Fold from "../controls/Fold.svelte";
  import Segments from "../controls/Segments.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import CallFrame from "./CallFrame.svelte";
  import Mistakes from "./Mistakes.svelte";
  import Pane from "./Pane.svelte";
  import { RAW, RESULT, SNAPSHOT } from "./paneSizes";
  import Trail from "./Trail.svelte";
  import TreePane from "./TreePane.svelte";

  /** `panelCount` is how many panels share the tab. */
  const { call, number, panelCount }: { call: CallView; number: number; panelCount: number } = $props();
  const { exchange, block, name, growing } = $derived(call.card);
  const version = $derived(call.json.text + call.figures);
  const highlight = $derived(inspector.highlight?.block === block ? inspector.highlight : null);
  /** Where it stopped matters most in an input that is growing or broken. */
  const tail = $derived(call.open || call.fault !== null);
  const hasPatch = $derived(call.card.patch_bytes !== null);
  let chosen: "patch" | "tree" = $state("patch");
  const shown = $derived(call.is_freeform ? "patch" : chosen);

  const pick = (at: number): Promise<void> => inspector.select({ fragment: { block, at } });
  const showsPatch = $derived(hasPatch && shown === "patch");
  const hasFooter = $derived(call.mistakes && (call.mistakes.length > 0 || !screen.isDemo) && !screen.isPresenting);
</script>

{#snippet choice()}
  {#if hasPatch && !call.is_freeform}
    <Segments label="Show the input as" options={{ patch: "Diff", tree: "Tree" }} bind:value={chosen} />
  {/if}
{/snippet}

{#snippet footer()}
  {#if !screen.isDemo}<Fold summary="Trail, from first fragment to result"><Trail {exchange} {block} /></Fold>{/if}
  {#if call.mistakes?.length}<Mistakes mistakes={call.mistakes} />{/if}
{/snippet}

<CallFrame
  {name}
  {number}
  shares={panelCount > 1}
  figures={call.figures}
  steps={call.steps}
  fault={call.fault}
  footer={hasFooter ? footer : undefined}
>
  {#if showsPatch || call.is_freeform}
    {#key showsPatch}
      <Pane
        title={showsPatch ? "Patch" : "Text"}
        label={showsPatch ? "Patch" : "Snapshot"}
        source={{ is: showsPatch ? "patch" : "snapshot", exchange, block }}
        until={inspector.until}
        follows
        {version}
        {tail}
        {growing}
        {...SNAPSHOT}
        mark={highlight?.raw}
        {pick}
        tools={showsPatch ? choice : undefined}
      />
    {/key}
  {:else}
    <TreePane
      title="Snapshot"
      label="Snapshot"
      source={{ is: "snapshot", exchange, block }}
      until={inspector.until}
      follows
      {version}
      {tail}
      {growing}
      {...SNAPSHOT}
      mark={highlight?.snapshot}
      tools={choice}
      select={(mark) => inspector.select(mark && { value: { block, mark } })}
    >
      {#snippet note()}<span class="mono path">{call.path}</span>{/snippet}
    </TreePane>
  {/if}
  <Pane
    title={call.raw_title}
    label="Raw input"
    source={{ is: "raw", exchange, block }}
    until={inspector.until}
    follows
    mark={highlight?.raw}
    {pick}
    {version}
    {tail}
    {growing}
    {...RAW}
  >
    {#snippet note()}<span class="tone-{call.json.tone}">{call.json.text}</span>{/snippet}
  </Pane>
  {#if call.result}
    {const { tone, text } = $derived(call.result)}
    <Pane title="Result" label="Result" source={{ is: "result", exchange, block }} version={text} {...RESULT}>
      {#snippet note()}<span class="tone-{tone}">{text}</span>{/snippet}
    </Pane>
  {/if}
</CallFrame>

<style>
  .path {
    font-size: var(--size-label);
  }
</style>
