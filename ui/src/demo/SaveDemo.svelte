<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { RecordingSet } from "../backend/types/RecordingSet";
  import { dialog } from "../stores/dialog.svelte";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { playDemo } from "../stores/navigation";
  import ReviewForm from "./ReviewForm.svelte";

  const { of, title }: { of: RecordingSet; title: string } = $props();
  const key = untrack(() => `demo of ${JSON.stringify(of)}`);
  const typed = keepDraft(key, { title: untrack(() => title), replacements: [["", ""]] as [string, string][] });

  async function save(kept: string[] | null): Promise<void> {
    await playDemo({ path: await api.saveDemo({ draft: { ...typed, of, kept } }) });
    dropDraft(key);
    dialog.close("saveDemo");
  }
</script>

<ReviewForm
  bind:title={typed.title}
  bind:replacements={typed.replacements}
  read={(kept) => api.previewDemo({ draft: { ...typed, of, kept } })}
  action="Save and play"
  {save}
>
  <p class="small dim">Keys, requests, the system prompt and attachments are never part of a demo.</p>
</ReviewForm>
