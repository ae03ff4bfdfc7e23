<script lang="ts">
  import ImportDialog from "../capture/ImportDialog.svelte";
  import FolderForm from "../chat/FolderForm.svelte";
  import Modal from "../controls/Modal.svelte";
  import Demos from "../demo/Demos.svelte";
  import SaveDemo from "../demo/SaveDemo.svelte";
  import ListenDialogs from "../listen/ListenDialogs.svelte";
  import VariantDialog from "../resend/VariantDialog.svelte";
  import SettingsDialog from "../settings/SettingsDialog.svelte";
  import Share from "../share/Share.svelte";
  import ContextMenu from "./ContextMenu.svelte";
  import Palette from "./Palette.svelte";
</script>

<SettingsDialog />
<ImportDialog />
<Modal name="folder" title="Pick the folder that the tools work in" width={540}><FolderForm /></Modal>
<ListenDialogs />
<VariantDialog />
<Modal name="demos" title="Demos" width={560}><Demos /></Modal>
<Modal name="saveDemo" title="Save as demo" width={900}>
  {#snippet children({ of, title })}<SaveDemo {of} {title} />{/snippet}
</Modal>
<Modal name="share" title="Share" width={900}>
  {#snippet children({ of, title, format })}<Share {of} {title} {format} />{/snippet}
</Modal>
<Modal name="palette" title="Search and commands" width={600} bare><Palette /></Modal>
<ContextMenu />
