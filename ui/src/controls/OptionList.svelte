<!-- The rows under a search field. The field keeps the focus, and names the active row as `ID-NUMBER`. -->
<script lang="ts" generics="Row">
  import type { Snippet } from "svelte";

  interface Props {
    id: string;
    label: string;
    rows: Row[];
    active: number | null;
    pick: (row: Row) => void;
    children: Snippet<[Row]>;
  }
  const { id, label, rows, active, pick, children }: Props = $props();

  $effect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }));
</script>

{#if rows.length > 0}
  <div {id} role="listbox" aria-label={label} tabindex="0">
    {#each rows as row, at (at)}
      <button
        id="{id}-{at}"
        class="list-item row"
        type="button"
        role="option"
        tabindex="-1"
        aria-selected={at === active}
        onmousedown={(event) => event.preventDefault()}
        onclick={() => pick(row)}
      >
        {@render children(row)}
      </button>
    {/each}
  </div>
{/if}

<style>
  div {
    padding: 4px;
    overflow-y: auto;
  }

  [aria-selected="true"] {
    background: var(--accent-tint);
  }
</style>
