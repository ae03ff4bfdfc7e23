<script lang="ts">
  import FileDown from "@lucide/svelte/icons/file-down";

  import { api } from "../backend/api";
  import { reporting } from "../backend/problem.svelte";
  import Modal from "../controls/Modal.svelte";
  import { captures } from "./captures.svelte";

  const SHOWN_PROBLEMS = 20;

  async function pick(): Promise<void> {
    const paths = await api.pickFiles();
    if (paths.length > 0) await captures.import({ paths });
  }

  /** Pasting into a field is typing; pasting anywhere else is importing. */
  function paste(event: ClipboardEvent): void {
    const text = event.clipboardData?.getData("text/plain");
    if (!text?.trim() || (event.target as Element).closest("input, textarea:not(.paste)")) return;
    event.preventDefault();
    void captures.import({ text });
  }

  $effect(() => api.onDrop((paths) => void captures.import({ paths })));
</script>

<svelte:document onpaste={paste} />

<Modal title="Import a response" width={520} bind:open={captures.dialog}>
  <div class="column body">
    <div class="column zone">
      <FileDown size={24} class="dim" strokeWidth={1.5} />
      {#if captures.progress === null}
        <p>Drop files or a folder anywhere in the window</p>
        <button class="button" onclick={() => reporting(pick)}>Choose files…</button>
      {:else}
        <p role="status">Importing…</p>
        <progress value={captures.progress} aria-label="Import"></progress>
      {/if}
    </div>
    <textarea
      class="field mono paste"
      rows="2"
      aria-label="Paste a response"
      placeholder="Or paste one here"
      {@attach (box) => box.focus()}></textarea>
    {#if captures.problems.length > 0}
      <div class="alert" role="alert">
        {#each captures.problems.slice(0, SHOWN_PROBLEMS) as problem, at (at)}<p>{problem}</p>{/each}
        {#if captures.problems.length > SHOWN_PROBLEMS}<p>And {captures.problems.length - SHOWN_PROBLEMS} more.</p>{/if}
      </div>
    {/if}
    <p class="small dim">
      Server-sent events, Bedrock frames, event dumps, JSON responses and HAR files are read, from any of the five APIs.
      An import runs no tool and contacts nothing, and its credentials are dropped.
    </p>
  </div>
</Modal>

<style>
  .body {
    gap: 12px;
    padding: 20px;
    overflow-y: auto;
  }

  .body > * {
    flex: none;
  }

  .zone {
    height: 150px;
    align-items: center;
    justify-content: center;
    gap: 10px;
    border: 1px dashed var(--ghost);
    border-radius: var(--radius-card);
  }

  progress {
    width: 60%;
  }
</style>
