<script lang="ts">
  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import Modal from "../controls/Modal.svelte";
  import Segments from "../controls/Segments.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import Appearance from "./Appearance.svelte";
  import Connections from "./Connections.svelte";
  import Mocks from "./Mocks.svelte";
  import Servers from "./Servers.svelte";
  import Storage from "./Storage.svelte";

  const page = $derived(dialog.get("settings")?.page);
</script>

<Modal name="settings" title="Settings" width={780}>
  {#snippet bar()}
    <Segments
      label="Page"
      options={{
        connections: "Connections",
        servers: "MCP servers",
        mocks: "Mock tools",
        appearance: "Appearance",
        storage: "Storage",
      }}
      bind:value={() => page ?? "connections", (page) => dialog.open({ is: "settings", page })}
    />
  {/snippet}
  {#if page === "servers"}
    <Servers />
  {:else if page === "mocks"}
    <Mocks />
  {:else if page === "appearance"}
    <Appearance />
  {:else}
    {#await api.settings({}) then settings}
      {#if page === "storage"}<Storage {settings} />{:else}<Connections first={settings} />{/if}
    {:catch error}
      <p class="empty" role="alert">{messageOf(error)}</p>
    {/await}
  {/if}
</Modal>
