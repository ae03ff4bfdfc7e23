<script lang="ts">
  import Fold from "../controls/Fold.svelte";

  const { summary, text, mono = false }: { summary: string; text: string; mono?: boolean } = $props();
</script>

<Fold {summary}><p class={["thought", { mono }]}>{text}</p></Fold>

<style>
  .thought {
    color: var(--dim);
    white-space: pre-wrap;
  }

  .thought:not(.mono) {
    font-size: var(--size-ui);
  }
</style>
