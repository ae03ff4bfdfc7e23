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

<div class="connections">
  <nav class="column" aria-label="Connections">
    <div class="row">
      <h2 class="label grow">Connections</h2>
      <Menu
        label="Add a connection"
        choices={settings.presets.map((preset) => ({ text: preset.name, pick: () => (editing = preset) }))}
      >
        Add
      </Menu>
    </div>
    <div class="list grow">
      {#each editing?.id === null ? [...settings.connections, editing] : settings.connections as form (form.id)}
        <button class="list-item column" aria-current={form === editing} onclick={() => (editing = form)}>
          <span class="clip">{form.name || form.base_url}</span>
          <span class="clip small dim">{form.id === null ? "Not saved yet" : form.model}</span>
        </button>
      {/each}
    </div>
  </nav>
  {#key editing}
    {#if editing}<ConnectionForm saved={editing} {settings} {changed} />{/if}
  {/key}
</div>

<style>
  .connections {
    min-height: 0;
    display: grid;
    grid-template: minmax(0, 1fr) / 220px minmax(0, 1fr);
  }

  nav {
    padding: 12px;
    gap: 8px;
    border-right: 1px solid var(--line);
  }

  .list {
    min-height: 0;
    overflow-y: auto;
  }

  .list-item {
    align-items: stretch;
    line-height: 1.35;
  }

  h2 {
    padding: 0 8px;
    overflow-wrap: anywhere;
  }
</style>
