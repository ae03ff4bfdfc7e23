<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import { conversations } from "./conversations.svelte";

  /** Ctrl+Z is the message box's own only once that has text. */
  function keydown(event: KeyboardEvent): void {
    if (
      !conversations.deleted ||
      event.key !== "z" ||
      !(event.ctrlKey || event.metaKey) ||
      (event.target as HTMLInputElement).value
    )
      return;
    event.preventDefault();
    conversations.undo();
  }
</script>

<svelte:window onkeydown={keydown} />

{#if conversations.deleted}
  <div class="floating row" role="status">
    <span class="clip">Deleted “{conversations.deleted.title}”</span>
    <button class="button" onclick={() => conversations.undo()}>Undo</button>
    <button class="link" aria-label="Dismiss" onclick={() => conversations.settle()}><X size={14} /></button>
  </div>
{/if}

<style>
  div {
    position: fixed;
    top: 58px;
    left: 50%;
    max-width: 440px;
    padding: 8px 12px;
    translate: -50%;
  }
</style>
