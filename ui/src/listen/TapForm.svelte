<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { ListenDefaults } from "../backend/types/ListenDefaults";
  import { dialog } from "../stores/dialog.svelte";
  import { keepDraft } from "../stores/formDrafts.svelte";
  import { refreshCaptures, showCapture } from "../stores/navigation";
  import { coalesce } from "../timing/coalesce";
  import ListenForm from "./ListenForm.svelte";

  const { defaults }: { defaults: ListenDefaults } = $props();
  const draft = keepDraft("tap", { upstream: untrack(() => defaults.upstreams[0]?.url ?? "") });
  let advice: string | null = $state(null);

  const fetchAdvice = coalesce(async () => {
    advice = await api.upstreamAdvice({ upstream: draft.upstream });
  });
  $effect(() => {
    void draft.upstream;
    fetchAdvice();
  });

  async function start(port: number): Promise<void> {
    const { capture } = await api.startTap({ upstream: draft.upstream, port });
    await refreshCaptures();
    dialog.close("tap");
    if (capture !== null) showCapture(capture);
  }
</script>

<ListenForm port={defaults.tap_port} {start}>
  <p class="dim">
    Point your program's base URL at the tap, and each request shows up here as its response streams. Its key is passed
    on and never stored.
  </p>
  <p class="dim">
    Or start it from a terminal, with nothing to set up: <code class="mono">blockstop tap -- claude</code>
  </p>
  <label>
    Upstream
    <input
      class="field mono"
      required
      spellcheck="false"
      bind:value={draft.upstream}
      {@attach (input) => input.select()}
    />
  </label>
  <div class="row">
    {#each defaults.upstreams as { vendor, url } (url)}
      <button class="button" type="button" onclick={() => (draft.upstream = url)}>{vendor}</button>
    {/each}
  </div>
  {#if advice}<p class="small dim">{advice}</p>{/if}
</ListenForm>
