<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { Dialog } from "bits-ui";

  import { api } from "../backend/api";
  import ConnectionForm from "./ConnectionForm.svelte";
  import { settingsDialog } from "./settingsDialog.svelte";
</script>

<Dialog.Root bind:open={settingsDialog.open}>
  <Dialog.Portal>
    <Dialog.Overlay class="veil" />
    <Dialog.Content
      class="floating dialog"
      interactOutsideBehavior="ignore"
      onOpenAutoFocus={(event) => event.preventDefault()}
    >
      <header class="bar">
        <Dialog.Title class="grow"><b>Settings</b></Dialog.Title>
        <Dialog.Close class="link" aria-label="Close"><X size={16} /></Dialog.Close>
      </header>
      {#await api.settings() then settings}
        <ConnectionForm {settings} />
      {:catch error}
        <p class="empty" role="alert">{error}</p>
      {/await}
    </Dialog.Content>
  </Dialog.Portal>
</Dialog.Root>

<style>
  header {
    padding: 0 20px;
  }

  :global {
    .veil {
      position: fixed;
      inset: 0;
      background: rgb(0 0 0 / 40%);
    }

    .dialog {
      position: fixed;
      inset: min(12vh, calc((100vh - 560px) / 2)) 0 auto;
      width: 500px;
      max-height: 94vh;
      margin: auto;
      overflow-y: auto;
    }
  }
</style>
