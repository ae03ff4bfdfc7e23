<!-- Two answers to one prompt, side by side. The right one is the current branch's, and may still be streaming. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { onMount, type Snippet } from "svelte";

  import type { Footer } from "../backend/types/Footer";
  import Segments from "../controls/Segments.svelte";
  import Spending from "../controls/Spending.svelte";
  import { chat } from "../stores/chat.svelte";
  import { compare, goOnFrom } from "../stores/chatActions";
  import { type Comparison, comparison } from "../stores/comparison.svelte";
  import type { ChatEntry } from "../stores/edits";
  import { panes } from "../stores/panes.svelte";
  import Entries from "../transcript/Entries.svelte";

  /** `children` follow the current answer. */
  const { other, current, children }: { other: Comparison; current: ChatEntry[]; children: Snippet } = $props();
  const footer = $derived(current.at(-1)?.footer ?? null);
  const choices = $derived(Object.fromEntries(other.choices.map((reply, at) => [reply, String(at + 1)])));

  onMount(() => {
    panes.makesRoom = true;
    return () => (panes.makesRoom = false);
  });
</script>

{#snippet ending(footer: Footer | null)}
  {#if footer?.reply}
    {const reply = $derived(footer.reply)}
    <div class="row ending">
      <button class="button" disabled={chat.phase.is !== "idle"} onclick={() => goOnFrom(other.prompt, reply)}>
        Go on with this one
      </button>
      {#if footer.spending}<span class="row end"><Spending spending={footer.spending} /></span>{/if}
    </div>
  {/if}
{/snippet}

<div class="comparison" role="group" aria-label="Two answers side by side">
  <section aria-label="The other answer">
    <header class="row">
      <b class="clip grow">{other.footer?.model || "Unknown model"}</b>
      {#if other.choices.length > 1}
        <Segments
          label="Other answers"
          options={choices}
          bind:value={() => String(other.reply), (reply) => compare(other.prompt, Number(reply))}
        />
      {/if}
    </header>
    <Entries entries={other.entries} />
    {@render ending(other.footer)}
  </section>
  <section aria-label="The current answer">
    <header class="row">
      <b class="clip">{footer?.model || chat.header?.model}</b><span class="label">Current</span>
      <button
        class="link end"
        aria-label="End the comparison"
        title="End the comparison"
        onclick={() => comparison.close()}
      >
        <X size={15} />
      </button>
    </header>
    <Entries entries={current} hasFooters={false} />
    {@render children()}
    {@render ending(footer)}
  </section>
</div>

<style>
  .comparison {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    align-items: start;
    gap: 12px;
    /* Takes the margins that keep a single column readable, up to two such columns. */
    margin-inline: min(0px, max(50% - 50cqw + var(--gutter), -400px));
  }

  section {
    padding: 0 14px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
  }

  header {
    position: sticky;
    top: 0;
    z-index: 1;
    height: 38px;
    margin-bottom: 10px;
    overflow-x: auto;
    border-bottom: 1px solid var(--line);
    background: var(--bg);
  }

  .ending {
    margin-top: 12px;
  }
</style>
