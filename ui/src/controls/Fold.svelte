<!-- Something that stays folded until it is asked for, and costs nothing to draw until then. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Snippet } from "svelte";

  let { summary, open = false, children }: { summary: string; open?: boolean; children: Snippet } = $props();
</script>

<div>
  <button class="link small" type="button" aria-expanded={open} onclick={() => (open = !open)}>
    <ChevronRight size={13} style={open ? "rotate: 90deg" : ""} />
    {summary}
  </button>
  {#if open}<div class="body">{@render children()}</div>{/if}
</div>

<style>
  button {
    display: flex;
  }

  .body {
    margin: 6px 0 0 6px;
    padding-left: 11px;
    border-left: 1px solid var(--line);
  }
</style>
