<!-- The saved connections, beside the form of the one that is being edited. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { ConnectionForm as Form } from "../backend/types/ConnectionForm";
  import type { ConnectionId } from "../backend/types/ConnectionId";
  import type { ConnectionSettings } from "../backend/types/ConnectionSettings";
  import Menu from "../controls/Menu.svelte";
  import { chat } from "../stores/chat.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { hasDraft } from "../stores/formDrafts.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { trash } from "../stores/trash.svelte";
  import ConnectionForm from "./ConnectionForm.svelte";
  import { draftKey } from "./draftKey";
  import ListAndForm from "./ListAndForm.svelte";
  import Unsaved from "./Unsaved.svelte";

  const { first }: { first: ConnectionSettings } = $props();
  let settings = $state.raw(untrack(() => first));

  const keyOf = (form: Form): string => draftKey("connection", form);
  const withDraft = (form: Form): boolean => hasDraft(keyOf(form));

  const route = chat.header?.options.route;
  const inUse = typeof route === "object" && "saved" in route ? route.saved : null;
  const adds = dialog.get("settings")?.adds;
  const starts = $derived([...(adds ? [adds] : []), ...settings.presets]);
  let picked: Form | undefined = $state.raw(
    untrack(
      () =>
        adds ??
        [...settings.connections, ...settings.presets].find(withDraft) ??
        settings.connections.find(({ id }) => id === inUse),
    ),
  );
  const editing: Form | undefined = $derived(
    picked?.id === null
      ? picked
      : (settings.connections.find(({ id }) => id === picked?.id) ?? settings.connections[0] ?? settings.presets[0]),
  );
  const isOpen = (form: Form): boolean => editing !== undefined && keyOf(form) === keyOf(editing);
  const begun = $derived(starts.filter((preset) => isOpen(preset) || withDraft(preset)));
  /** Starts the form afresh after a save that changed only its key. */
  let saves = $state(0);

  async function changed(id: ConnectionId): Promise<void> {
    settings = await api.settings({});
    picked = settings.connections.find((form) => form.id === id);
    saves++;
  }

  $effect(() => {
    void trash.revision;
    void reporting(async () => (settings = await api.settings({})));
  });
</script>

<ListAndForm title="Connections">
  {#snippet add()}
    <Menu
      label="Add a connection"
      choices={settings.presets.map((preset) => ({ text: preset.name, pick: () => (picked = preset) }))}
    >
      Add
    </Menu>
  {/snippet}
  {#snippet list()}
    {#each [...settings.connections, ...begun] as form (keyOf(form))}
      <button class="list-item column" aria-current={isOpen(form)} onclick={() => (picked = form)}>
        <span class="row">
          <span class="clip grow">{form.name || form.base_url || "New connection"}</span>
          {#if form.id !== null}<Unsaved key={keyOf(form)} />{/if}
        </span>
        <span class="clip small dim">{form.id === null ? "Not saved yet" : form.model}</span>
      </button>
    {/each}
    {#if settings.connections.length === 0}
      <p class="small dim">Or start from</p>
      {#each settings.presets.filter((preset) => !begun.includes(preset)) as preset (preset.name)}
        <button class="list-item small preset" onclick={() => (picked = preset)}>{preset.name}</button>
      {/each}
    {/if}
  {/snippet}
  {#if editing}
    {#key keyOf(editing) + saves}<ConnectionForm saved={editing} {settings} {changed} />{/key}
  {/if}
</ListAndForm>

<style>
  p {
    margin: 10px 8px 2px;
  }

  .preset {
    padding-block: 3px;
  }
</style>
