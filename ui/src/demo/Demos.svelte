<!-- The list of demos. -->
<script lang="ts">
  import Play from "@lucide/svelte/icons/play";

  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import { platform } from "../backend/platform";
  import type { DemoRow } from "../backend/types/DemoRow";
  import { playDemo } from "../stores/navigation";
  import { trash } from "../stores/trash.svelte";
  import { uploads } from "../stores/uploads.svelte";

  let demos: DemoRow[] = $state.raw([]);
  let error: string | null = $state(null);

  async function reloadAfter(work?: () => Promise<unknown>): Promise<void> {
    try {
      await work?.();
      demos = await api.demos({});
      error = null;
    } catch (why) {
      error = messageOf(why);
    }
  }

  async function pick(): Promise<void> {
    const files = await platform.pickFiles("Open a demo or a script");
    await uploads.withPaths(files.slice(0, 1), async ([path]) => path && playDemo({ path }));
  }

  $effect(() => {
    void trash.revision;
    void reloadAfter();
  });
</script>

<div class="list">
  {#each demos as { file, info }, at (JSON.stringify(file))}
    {#if at === 0 && "path" in file}<h3 class="label">Yours</h3>{/if}
    {#if "bundled" in file && file.bundled === 0}<h3 class="label">Bundled, and scripted</h3>{/if}
    <div class="row">
      <button
        class="list-item row"
        onclick={() => reloadAfter(() => playDemo(file))}
        {@attach (button) => void (at === 0 && button.focus())}
      >
        <Play size={14} class="accent" />
        <span class="column"><b class="clip">{info.title}</b><span class="small dim clip">{info.about}</span></span>
      </button>
      {#if "path" in file}
        <button class="button" onclick={() => reloadAfter(() => trash.delete({ demo: file.path }))}>Delete</button>
      {/if}
    </div>
  {/each}
</div>
<footer class="column">
  {#if error}<p class="alert" role="alert">{error}</p>{/if}
  <div class="row">
    <span class="small dim grow">To make your own, pick Save as demo for a chat or a capture.</span>
    <button class="button" onclick={() => reloadAfter(pick)}>Open a file…</button>
  </div>
</footer>

<style>
  .list {
    min-height: 0;
    padding: 0 20px 10px 12px;
    overflow-y: auto;
  }

  h3 {
    margin: 12px 8px 4px;
  }

  .list-item {
    gap: 12px;
  }

  footer {
    flex: none;
    padding: 12px 20px;
    gap: 10px;
    border-top: 1px solid var(--line);
  }
</style>
