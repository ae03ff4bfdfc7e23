<script lang="ts">
  import { api } from "../backend/api";
  import type { Material } from "../backend/types/Material";

  const { done, byForm }: { done: (name: string | null, notes: string[]) => unknown; byForm: () => void } = $props();
  const EXAMPLE = '{\n  "mcpServers": {\n    "files": { "command": "npx", "args": ["-y", "…"] }\n  }\n}';
  let text = $state("");
  let refusal = $state("");

  async function read(material: Material): Promise<void> {
    if ("paths" in material && material.paths.length === 0) return;
    try {
      const [names, notes] = await api.importServers(material);
      if (names.length > 0) done(names[0] ?? null, notes);
      else refusal = "That config has no server.";
    } catch (why) {
      refusal = String(why);
    }
  }
</script>

<div class="column">
  <div class="form">
    <p class="dim">
      An MCP server gives the model more tools. Bring its config from Claude Desktop, Cursor or VS Code. Nothing runs
      until you have seen its command.
    </p>
    <div class="row files">
      {#await api.knownConfigs() then known}
        {#each known as [program, path] (program)}<button
            class="button"
            title={path}
            onclick={() => read({ paths: [path] })}
          >
            From {program}
          </button>{/each}
      {/await}
      <button class="button" onclick={async () => read({ paths: await api.pickFiles("Import MCP servers") })}>
        From a file…
      </button>
      <button class="button" onclick={byForm}>Fill in a form…</button>
    </div>
    <label>
      Or paste a config <textarea class="field mono" rows="8" spellcheck="false" placeholder={EXAMPLE} bind:value={text}
      ></textarea>
    </label>
    {#if refusal}<p class="alert" role="alert">{refusal}</p>{/if}
  </div>
  <footer class="row">
    <button class="button primary end" disabled={!text.trim()} onclick={() => read({ text })}>Import these</button>
  </footer>
</div>

<style>
  .files {
    flex-wrap: wrap;
  }
</style>
