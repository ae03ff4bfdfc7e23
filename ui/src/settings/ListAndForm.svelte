<!-- A list of things to set up, beside the one that is open. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  const { title, add, list, children }: { title: string; add: Snippet; list: Snippet; children: Snippet } = $props();
</script>

<div class="both">
  <nav class="column" aria-label={title}>
    <div class="row">
      <h2 class="label grow">{title}</h2>
      {@render add()}
    </div>
    <div class="list grow">{@render list()}</div>
  </nav>
  {@render children()}
</div>

<style>
  .both {
    min-height: min(440px, 90vh - var(--bar));
    display: grid;
    grid-template: minmax(0, 1fr) / 220px minmax(0, 1fr);
  }

  nav {
    padding: 12px;
    gap: 8px;
    border-right: 1px solid var(--line);
  }

  .list {
    min-height: 0;
    overflow-y: auto;
  }

  .list :global(.list-item.column) {
    align-items: stretch;
    line-height: 1.35;
  }

  h2 {
    padding: 0 8px;
  }

  .both :global(footer) {
    margin-top: auto;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
  }
</style>
