<script lang="ts">
  import FileDown from "@lucide/svelte/icons/file-down";

  import { api } from "../backend/api";
  import { reporting } from "../backend/problem.svelte";
  import { chat } from "../chat/chat.svelte";
  import Modal from "../controls/Modal.svelte";
  import { show } from "../demo/show.svelte";
  import { captures } from "./captures.svelte";

  const SHOWN_PROBLEMS = 20;

  async function pick(): Promise<void> {
    captures.importFiles(await api.pickFiles("Import"));
  }

  /** Pasting into a field is typing; pasting anywhere else is importing. */
  function paste(event: ClipboardEvent): void {
    const text = event.clipboardData?.getData("text/plain");
    if (!text?.trim() || show.presenting || (event.target as Element).closest("input, textarea:not(.paste)")) return;
    event.preventDefault();
    void captures.import({ text });
  }

  /** A file dropped on the chat is attached, unless it is of a kind that only makes sense imported. */
  function drop(paths: string[], x: number): void {
    const { left = 0, right = 0 } = document.querySelector("main")?.getBoundingClientRect() ?? {};
    const onChat = !captures.open && !show.open && !captures.dialog && left < x && x < right;
    void (onChat && !paths.some((path) => /\.(har|sse|blockstop)$/i.test(path))
      ? chat.attach(paths)
      : captures.import({ paths }));
  }

  $effect(() => api.onDrop(drop));
</script>

<svelte:document onpaste={paste} />

<Modal title="Import" width={520} bind:open={captures.dialog}>
  <div class="column body">
    <div class="column zone">
      <FileDown size={24} class="dim" strokeWidth={1.5} />
      {#if captures.progress === null}
        <p>Drop files or a folder here</p>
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
      Server-sent events, Bedrock frames, event dumps, JSON responses, HAR and .blockstop files are read, from any of
      the five APIs, and so are conversations exported as JSON. An import runs no tool and contacts nothing, and its
      credentials are dropped.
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
