<!-- Whether the three classic client mistakes would have broken on a call. -->
<script lang="ts">
  import type { Mistake } from "../backend/types/Mistake";
  import Fold from "../controls/Fold.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";

  const { mistakes }: { mistakes: Mistake[] } = $props();
  const breaking = $derived(mistakes.filter(({ breaks }) => breaks).length);
</script>

<Fold summary="{breaking} of {mistakes.length} classic client mistakes would break on this call">
  {#each mistakes as { code, name, breaks, why } (code)}
    <div class="row small">
      <ToneIcon tone={breaks ? "bad" : "good"} />
      <p>{name} {breaks ? "breaks" : "works here"}. <span class="dim">{why}</span></p>
    </div>
  {/each}
</Fold>

<style>
  .row {
    padding: 2px 0;
  }
</style>
