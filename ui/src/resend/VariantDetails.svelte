<!-- How one variant differs from the recording, and what its replies held. -->
<script lang="ts">
  import { api } from "../backend/api";
  import type { CaptureId } from "../backend/types/CaptureId";
  import type { VariantCard } from "../backend/types/VariantCard";
  import type { VariantRow } from "../backend/types/VariantRow";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { captures } from "../stores/captures.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { reporting } from "../stores/problem.svelte";

  const { capture, card, variants }: { capture: CaptureId; card: VariantCard; variants: VariantRow[] } = $props();
  const variant = $derived(variants.find(({ id }) => id === card.variant));
</script>

{#if variant && variant.differences.length > 0}
  <section class="differences" aria-label="What differs">
    <div class="row">
      <h2 class="label grow">{card.label}: what differs from the recording</h2>
      {#if !variant.is_sent && variants.length > 1}
        <button class="link small" onclick={() => reporting(() => api.removeVariant({ capture, id: card.variant }))}>
          Remove
        </button>
      {/if}
      <button class="link small accent" onclick={() => dialog.open({ is: "variant", capture, from: card.variant })}>
        Edit
      </button>
    </div>
    {#each variant.differences as { place, lines }, at (at)}
      <div class="mono">
        <p class="dim">{place}</p>
        {#each lines as [style, text], at (at)}<p class={style}>{text}</p>{/each}
      </div>
    {/each}
  </section>
{:else if variants.length === 1 && card.tiles.length === 0}
  <p class="dim hint">
    Send the request as it was to see how often it breaks. Add a variant to try another model, system prompt, tool
    description, schema or option beside it.
  </p>
{/if}
{#if card.outputs.length > 0}
  <section class="outputs" aria-label="Inputs">
    <h2 class="label">{card.label}: inputs, most frequent first. Click one to inspect its stream.</h2>
    {#each card.outputs as { tool, excerpt, count, tone, exchange, block }, at (at)}
      <button
        class="row output"
        aria-current={exchange === captures.selected}
        title={excerpt}
        onclick={() => inspector.show(exchange, "calls", block)}
      >
        <ToneIcon {tone} />
        <span class={["clip tool", tool === null ? "small" : "mono"]}>{tool ?? "No call"}</span>
        <span class={["dim clip grow", tool === null ? "small" : "mono"]}>{excerpt}</span>
        <span class="small dim">{count}×</span>
      </button>
    {/each}
    {#if card.other_outputs > 0}<p class="small dim">And {card.other_outputs} more, which the table lists.</p>{/if}
  </section>
{/if}

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
  }

  .differences,
  .output {
    padding: 8px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .differences .row {
    gap: 14px;
  }

  .mono p {
    padding: 1px 6px 1px calc(6px + 2ch);
    text-indent: -2ch;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    cursor: text;
  }

  .added {
    background: color-mix(in srgb, var(--good) 13%, transparent);
  }

  .removed {
    background: color-mix(in srgb, var(--bad) 13%, transparent);
  }

  .hint {
    max-width: 560px;
  }

  .tool {
    flex: none;
    max-width: 40%;
  }

  .output:hover {
    border-color: var(--ghost);
  }

  .output[aria-current="true"] {
    border-color: var(--accent);
  }
</style>
