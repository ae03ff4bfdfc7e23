<!-- The saved set-ups. Picking one replaces the open chat's options. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import X from "@lucide/svelte/icons/x";

  import type { SetupRow } from "../backend/types/SetupRow";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { replacedPrompts, restorePrompt, useSetup } from "../stores/setups";
  import { trash } from "../stores/trash.svelte";

  const { setups, deletable = false }: { setups: SetupRow[]; deletable?: boolean } = $props();
</script>

{#each setups as { id, name, summary, in_use } (id)}
  <span class={["setup small", { in_use }]}>
    <button class="row" aria-pressed={in_use} title={summary} onclick={() => useSetup(id)}>
      {#if in_use}<Check size={13} class="accent" />{/if}<span class="clip">{name}</span>
    </button>
    {#if deletable}
      <button
        class="link"
        aria-label="Delete the set-up {name}"
        title="Delete"
        onclick={() => reporting(() => trash.delete({ setup: id }))}
      >
        <X size={12} />
      </button>
    {/if}
  </span>
{/each}
{#if screen.conversation !== null && replacedPrompts.has(screen.conversation)}
  <p class="small dim" role="status">
    The set-up replaced your system prompt. <button class="link accent" onclick={restorePrompt}>Put it back</button>
  </p>
{/if}

<style>
  .setup {
    display: inline-flex;
    max-width: 220px;
    height: 26px;
    margin: 0 6px 6px 0;
    border: 1px solid var(--line);
    border-radius: 13px;
    background: var(--control);
    font-weight: 400;
    vertical-align: top;
  }

  p {
    margin-bottom: 6px;
    font-weight: 400;
  }

  .setup:hover {
    border-color: var(--ghost);
  }

  .setup.in_use {
    border-color: var(--accent);
  }

  .row {
    padding: 0 10px;
    gap: 4px;
    border-radius: inherit;
  }

  .setup .link {
    margin: 0 7px 0 -3px;
  }
</style>
