<script lang="ts">
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import { api } from "../backend/api";
  import type { DemoDraft } from "../backend/types/DemoDraft";
  import type { DemoOutline } from "../backend/types/DemoOutline";
  import type { DemoPreview } from "../backend/types/DemoPreview";
  import type { DemoThread } from "../backend/types/DemoThread";
  import type { RecordingSet } from "../backend/types/RecordingSet";
  import { dialog } from "../stores/dialog.svelte";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { playDemo } from "../stores/navigation";
  import BeatChip from "./BeatChip.svelte";
  import PartPicker from "./PartPicker.svelte";
  import ReviewForm from "./ReviewForm.svelte";

  const { of, title }: { of: RecordingSet; title: string } = $props();
  const key = untrack(() => `demo of ${JSON.stringify(of)}`);
  const typed = keepDraft(key, { title: untrack(() => title), replacements: [["", ""]] as [string, string][] });
  const hidden = new SvelteSet<string>();
  let threads: DemoThread[] | null = $state.raw(null);
  /** With no thread chosen, it is the main one. Null is all requests. */
  let part: { thread?: number | null; from: number | null; to: number | null } = $state({ from: null, to: null });
  const thread = $derived.by(() => {
    if (part.thread !== undefined) return part.thread;
    return (threads ?? []).findIndex(({ is_main }) => is_main) + 1 || null;
  });
  let outline: DemoOutline = $state.raw({ requests: [], kinds: [] });
  /** The thread and the first request that the outline was read for. */
  let outlined = "";
  const requests = $derived(new Map(outline.requests.map((request) => [request.key, request])));
  const beats = $derived(outline.requests.flatMap((request) => request.beats));

  const draft = (kept: string[] | null): DemoDraft => ({ ...typed, ...part, thread, of, kept, hidden: [...hidden] });

  async function read(kept: string[] | null): Promise<DemoPreview> {
    threads ??= await api.demoThreads({ of });
    const asked = draft(kept);
    const preview = await api.previewDemo({ draft: asked });
    const start = `${asked.thread} ${asked.from}`;
    // A tap may have recorded more since.
    if (outlined !== start || preview.exchanges.some(([key]) => !requests.has(key))) {
      outline = await api.outlineDemo({ draft: asked });
      outlined = start;
    }
    return preview;
  }

  function pickThread(picked: number | null): void {
    if (picked !== thread) part = { thread: picked, from: null, to: null };
  }

  async function save(kept: string[] | null): Promise<void> {
    await playDemo({ path: await api.saveDemo({ draft: draft(kept) }) });
    dropDraft(key);
    dialog.close("saveDemo");
  }
</script>

<ReviewForm
  bind:title={typed.title}
  bind:replacements={typed.replacements}
  scope={JSON.stringify(part)}
  numberOf={(key) => requests.get(key)?.number}
  {read}
  action="Save and play"
  {save}
>
  {#snippet bar()}
    <PartPicker
      threads={threads ?? []}
      requests={outline.requests}
      {thread}
      bind:from={part.from}
      bind:to={part.to}
      {pickThread}
    />
  {/snippet}
  {#snippet under(key)}
    {const request = $derived(requests.get(key))}
    <div class="row chips own" role="group" aria-label="Beats of request {request?.number}">
      {#each request?.beats ?? [] as { id, label } (id)}<BeatChip {label} ids={[id]} {hidden} />{/each}
    </div>
  {/snippet}
  {#if outline.kinds.length > 0}
    <div class="labelled">
      Beats
      <div class="row chips" role="group" aria-label="Beats of all requests">
        {#each outline.kinds as [name, label] (name)}
          <BeatChip {label} ids={beats.filter(({ kind }) => kind === name).map(({ id }) => id)} {hidden} />
        {/each}
      </div>
    </div>
    <p class="small dim">A hidden beat is still played, but without a halt. The last one always halts.</p>
  {/if}
  <p class="small dim">Keys, requests, the system prompt and attachments are never part of a demo.</p>
</ReviewForm>

<style>
  .chips {
    flex-wrap: wrap;
    gap: 5px;
  }

  .own {
    margin: 8px 0 10px;
  }
</style>
