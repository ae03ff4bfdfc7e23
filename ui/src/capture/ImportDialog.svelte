<script lang="ts">
  import FileDown from "@lucide/svelte/icons/file-down";

  import { platform } from "../backend/platform";
  import Modal from "../controls/Modal.svelte";
  import { importer } from "../stores/importer.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";

  const SHOWN_PROBLEMS = 20;

  async function pick(): Promise<void> {
    await importer.importFiles(await platform.pickFiles("Import"));
  }

  /** Pasting into a field is typing; pasting anywhere else is importing. */
  function paste(event: ClipboardEvent): void {
    const text = event.clipboardData?.getData("text/plain");
    if (!text?.trim() || screen.isPresenting || (event.target as Element).closest("input, textarea:not(.paste)"))
      return;
    event.preventDefault();
    void importer.importText(text);
  }
</script>

<svelte:document onpaste={paste} />

<Modal name="import" title="Import" width={520}>
  <div class="column body">
    <div class="column zone">
      <FileDown size={24} class="dim" strokeWidth={1.5} />
      {#if importer.progress === null}
        <p>Drop files or a folder here</p>
        <button class="button" onclick={() => reporting(pick)}>Choose files…</button>
      {:else}
        <p role="status">Importing…</p>
        <progress value={importer.progress} aria-label="Import"></progress>
      {/if}
    </div>
    <textarea
      class="field mono paste"
      rows="2"
      aria-label="Paste a response"
      placeholder="Or paste anything from a bug report"
      {@attach (box) => box.focus()}></textarea>
    {#if importer.problems.length > 0}
      <div class="alert" role="alert">
        {#each importer.problems.slice(0, SHOWN_PROBLEMS) as problem, at (at)}<p>{problem}</p>{/each}
        {#if importer.problems.length > SHOWN_PROBLEMS}<p>And {importer.problems.length - SHOWN_PROBLEMS} more.</p>{/if}
      </div>
    {/if}
    <p class="small dim">
      Streams, logs, what an SDK printed, requests, cassettes, agents' transcripts, HAR and .blockstop files are read,
      and so are conversations exported as JSON. An import runs no tool and contacts nothing, and its credentials are
      dropped.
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
