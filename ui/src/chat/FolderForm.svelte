<!-- Chooses a folder by its path, since a browser's dialog would show the wrong machine's. -->
<script lang="ts">
  import Folder from "@lucide/svelte/icons/folder";

  import { api } from "../backend/api";
  import { submitting } from "../controls/once";
  import OptionList from "../controls/OptionList.svelte";
  import { chat } from "../stores/chat.svelte";
  import { saveOption } from "../stores/chatOptions";
  import { dialog } from "../stores/dialog.svelte";
  import { coalesce } from "../timing/coalesce";

  let path = $state(chat.header?.options.folder ?? "");
  let folders: string[] = $state.raw([]);
  /** The completion that the arrow keys have reached. */
  let active: number | null = $state(null);
  let error: string | null = $state(null);
  let field: HTMLInputElement | undefined = $state();

  const fetchFolders = coalesce(async () => {
    folders = await api.folders({ path }).catch(() => []);
    active = null;
  });

  $effect(() => {
    void path;
    error = null;
    fetchFolders();
  });

  /** The separator at its end makes the next list that of its own sub-folders. */
  function enter(folder: string): void {
    path = folder.replace(/[\\/]?$/, folder.includes("/") ? "/" : "\\");
    field?.focus();
  }

  function keydown(event: KeyboardEvent): void {
    if (event.isComposing || folders.length === 0) return;
    const picked = active === null ? undefined : folders[active];
    const isOnlyMatch = folders.length === 1 && !/[\\/]$/.test(path);
    const completion = picked ?? (isOnlyMatch ? folders[0] : undefined);
    if (event.key === "ArrowDown") active = ((active ?? -1) + 1) % folders.length;
    else if (event.key === "ArrowUp") active = (active || folders.length) - 1;
    else if (event.key === "Enter" && picked) enter(picked);
    else if (event.key === "Tab" && !event.shiftKey && completion) enter(completion);
    else return;
    event.preventDefault();
  }

  async function choose(): Promise<void> {
    await saveOption({ folder: path.trim() });
    dialog.close("folder");
  }
</script>

<form class="form" onsubmit={submitting(choose, (why) => (error = why))}>
  <label>
    Path, on the machine that runs Blockstop
    <input
      class="field mono"
      role="combobox"
      aria-controls="folders"
      aria-expanded={folders.length > 0}
      aria-activedescendant={active === null ? undefined : `folders-${active}`}
      required
      autocomplete="off"
      spellcheck="false"
      bind:this={field}
      bind:value={path}
      onkeydown={keydown}
      {@attach (input) => input.focus()}
    />
  </label>
  <div class="list column">
    <OptionList id="folders" label="Folders" rows={folders} {active} pick={enter}>
      {#snippet children(folder)}<Folder size={14} class="dim" /><span class="mono clip">{folder}</span>{/snippet}
    </OptionList>
    {#if folders.length === 0}<p class="empty small">No more folders start with this path.</p>{/if}
  </div>
  {#if error}<p class="alert" role="alert">{error}</p>{/if}
  <div class="row">
    <span class="small dim grow">The model can read there, and write with your approval.</span>
    <button class="button primary">Use this folder</button>
  </div>
</form>

<style>
  .list {
    height: 220px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }
</style>
