<!-- The saved connections, beside the form of the one that is being edited. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { ConnectionForm as Form } from "../backend/types/ConnectionForm";
  import type { ConnectionId } from "../backend/types/ConnectionId";
  import type { Settings } from "../backend/types/Settings";
  import { chat } from "../chat/chat.svelte";
  import Menu from "../controls/Menu.svelte";
  import ConnectionForm from "./ConnectionForm.svelte";
  import ListAndForm from "./ListAndForm.svelte";

  const { first }: { first: Settings } = $props();
  let settings = $state.raw(untrack(() => first));

  function pick(id: ConnectionId | null): Form | undefined {
    return settings.connections.find((form) => form.id === id) ?? settings.connections[0] ?? settings.presets[0];
  }

  const route = chat.head?.options.route;
  let editing = $state.raw(pick(typeof route === "object" && "saved" in route ? route.saved : null));

  async function changed(id: ConnectionId | null): Promise<void> {
    settings = await api.settings();
    editing = pick(id);
  }
</script>

<ListAndForm title="Connections">
  {#snippet add()}
    <Menu
      label="Add a connection"
      choices={settings.presets.map((preset) => ({ text: preset.name, pick: () => (editing = preset) }))}
    >
      Add
    </Menu>
  {/snippet}
  {#snippet list()}
    {#each editing?.id === null ? [...settings.connections, editing] : settings.connections as form (form.id)}
      <button class="list-item column" aria-current={form === editing} onclick={() => (editing = form)}>
        <span class="clip">{form.name || form.base_url}</span>
        <span class="clip small dim">{form.id === null ? "Not saved yet" : form.model}</span>
      </button>
    {/each}
    {#if settings.connections.length === 0}
      <p class="small dim">Or start from</p>
      {#each settings.presets.filter((preset) => preset !== editing) as preset (preset.name)}
        <button class="list-item small preset" onclick={() => (editing = preset)}>{preset.name}</button>
      {/each}
    {/if}
  {/snippet}
  {#key editing}
    {#if editing}<ConnectionForm saved={editing} {settings} {changed} />{/if}
  {/key}
</ListAndForm>

<style>
  p {
    margin: 10px 8px 2px;
  }

  .preset {
    padding-block: 3px;
  }
</style>
