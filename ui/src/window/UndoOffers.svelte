<!-- One offer to undo for each thing that was just deleted. They stay within reach above a dialog. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import type { Deletable } from "../backend/types/Deletable";
  import { trash } from "../stores/trash.svelte";

  function kind(item: Deletable): string {
    if ("conversation" in item) return "chat";
    if ("capture" in item) return "capture";
    if ("connection" in item) return "connection";
    if ("server" in item) return "MCP server";
    if ("setup" in item) return "set-up";
    return "mock" in item ? "mock tool" : "demo";
  }

  /** Ctrl+Z is a field's own once that has text. */
  function keydown(event: KeyboardEvent): void {
    const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.repeat;
    const target = event.target as HTMLInputElement;
    if (!trash.last || !isUndo || (target.matches("input, textarea") && target.value)) return;
    event.preventDefault();
    void trash.undoLast();
  }
</script>

<svelte:window onkeydown={keydown} />

{#if trash.deletions.length > 0}
  <section class="floating" aria-label="Deleted">
    <!-- Newest first, so that an offer which runs out moves no button under the pointer. -->
    {#each trash.deletions.toReversed() as { item, name, failure } (JSON.stringify(item))}
      <div class="row" role={failure === null ? "status" : "alert"}>
        <div class="column grow">
          <span class="label">{failure === null ? "Deleted" : "Could not delete the"} {kind(item)}</span>
          <span class="clip" title={name}>{name}</span>
          {#if failure !== null}<span class="small tone-bad">{failure}</span>{/if}
        </div>
        {#if failure === null}<button class="button" onclick={() => trash.undo(item)}>Undo</button>{/if}
        <button class="link" aria-label="Dismiss" title="Dismiss" onclick={() => trash.dismiss(item)}>
          <X size={14} />
        </button>
      </div>
    {/each}
  </section>
{/if}

<style>
  section {
    position: fixed;
    top: 92px;
    right: 12px;
    z-index: 20;
    width: 300px;
    max-height: 50vh;
    overflow-y: auto;
    border-color: var(--ghost);
    /* An open dialog turns the pointer off for the rest of the page. */
    pointer-events: auto;
  }

  .row {
    padding: 8px 12px;
    gap: 10px;
    line-height: 1.35;
    overflow-wrap: anywhere;
  }

  .row + .row {
    border-top: 1px solid var(--line);
  }
</style>
