<script lang="ts">
  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import Modal from "../controls/Modal.svelte";
  import VariantForm from "./VariantForm.svelte";
</script>

<Modal name="variant" title="Variant of the request" width={760}>
  {#snippet children({ capture, from })}
    {#await Promise.all( [api.variantForm( { capture, id: from } ), api.variantForm( { capture, id: null } )] ) then [start, recorded]}
      <VariantForm {capture} {from} {start} {recorded} />
    {:catch error}
      <div class="form"><p class="alert" role="alert">{messageOf(error)}</p></div>
    {/await}
  {/snippet}
</Modal>
