<script lang="ts">
  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import Title from "../controls/Title.svelte";
  import { refreshCaptures } from "../stores/navigation";
  import { reporting } from "../stores/problem.svelte";

  const { capture }: { capture: Capture } = $props();
  // The capture is a new object with each request that a tap records, which must not undo what is being typed.
  const title = $derived(capture.name);

  async function rename(name: string): Promise<void> {
    if (await reporting(() => api.renameCapture({ id: capture.id, name }))) await refreshCaptures();
  }
</script>

<Title {title} {rename} />
