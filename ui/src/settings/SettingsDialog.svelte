<script lang="ts">
  import { api } from "../backend/api";
  import Modal from "../controls/Modal.svelte";
  import Connections from "./Connections.svelte";
  import { settingsDialog } from "./settingsDialog.svelte";
</script>

<Modal title="Settings" width={780} bind:open={settingsDialog.open}>
  {#await api.settings() then settings}
    <Connections first={settings} />
  {:catch error}
    <p class="empty" role="alert">{error}</p>
  {/await}
</Modal>
