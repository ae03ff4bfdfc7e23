<!-- Tokens and their cost, on one line. -->
<script lang="ts">
  import type { SpendingView } from "../backend/types/SpendingView";

  const { spending, title = "" }: { spending: SpendingView; title?: string } = $props();
</script>

<span class="row label spending" title={spending.detail}>
  <span class="clip">{title} {spending.tokens}</span>
  {#if spending.cost !== null}<span class="cost">· {spending.cost}</span>{/if}
</span>

<style>
  .spending {
    gap: 4px;
    font-weight: 400;
    font-variant-numeric: tabular-nums;
  }

  .cost {
    flex: none;
  }
</style>
