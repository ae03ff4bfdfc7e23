<script lang="ts">
  import type { Citation } from "../backend/types/Citation";
  import OutsideLink from "../controls/OutsideLink.svelte";

  const { citations }: { citations: Citation[] } = $props();
</script>

{#if citations.length > 0}
  <ol class="small dim" aria-label="Sources">
    {#each citations as { title, link, quote }, at (at)}
      <li>
        {#if link}<OutsideLink {link}>{title}</OutsideLink>{:else}{title}{/if}{quote && `: “${quote}”`}
      </li>
    {/each}
  </ol>
{/if}

<style>
  ol {
    margin: 10px 0 0;
    padding: 8px 0 0 22px;
    border-top: 1px solid var(--line);
  }
</style>
