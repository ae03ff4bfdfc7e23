<script lang="ts">
  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import { platform } from "../backend/platform";
  import type { ImportSource } from "../backend/types/ImportSource";
  import { submitting } from "../controls/once";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { uploads } from "../stores/uploads.svelte";
  import { SERVER_CONFIG } from "./draftKey";

  const { done, byForm }: { done: (name: string | null, notes: string[]) => unknown; byForm: () => void } = $props();
  const EXAMPLE = '{\n  "mcpServers": {\n    "files": { "command": "npx", "args": ["-y", "…"] }\n  }\n}';
  const draft = keepDraft(SERVER_CONFIG, { text: "" });
  let error = $state("");

  async function read(source: ImportSource): Promise<void> {
    try {
      const { names, left_out } = await api.importServers({ source });
      if (names.length === 0) return void (error = left_out.join("\n") || "That config has no server.");
      if ("text" in source) dropDraft(SERVER_CONFIG);
      await done(names[0] ?? null, left_out);
    } catch (why) {
      error = messageOf(why);
    }
  }

  async function readFiles(): Promise<void> {
    try {
      await uploads.withPaths(await platform.pickFiles("Import MCP servers"), (paths) => read({ paths }));
    } catch (why) {
      error = messageOf(why);
    }
  }
</script>

<form
  class="column"
  onsubmit={submitting(
    () => read({ text: draft.text }),
    (why) => (error = why),
  )}
>
  <div class="form">
    <p class="dim">
      An MCP server gives the model more tools. Bring its config from Claude Desktop, Cursor or VS Code. Nothing runs
      until you have seen its command.
    </p>
    <div class="row files">
      {#await api.knownConfigs({}) then known}
        {#each known as { program, path } (program)}<button
            class="button"
            type="button"
            title={path}
            onclick={() => read({ paths: [path] })}
          >
            From {program}
          </button>{/each}
      {/await}
      <button class="button" type="button" onclick={readFiles}> From a file… </button>
      <button class="button" type="button" onclick={byForm}>Fill in a form…</button>
    </div>
    <label>
      Or paste a config <textarea
        class="field mono"
        rows="8"
        spellcheck="false"
        placeholder={EXAMPLE}
        bind:value={draft.text}></textarea>
    </label>
    {#if error}<p class="alert" role="alert" {@attach (alert) => alert.scrollIntoView({ block: "nearest" })}>
        {error}
      </p>{/if}
  </div>
  <footer class="row">
    <button class="button primary end" disabled={!draft.text.trim()}>Import these</button>
  </footer>
</form>

<style>
  .alert {
    white-space: pre-line;
  }

  .files {
    flex-wrap: wrap;
  }
</style>
