<script lang="ts">
  import { api } from "../backend/api";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import type { FindingView } from "../backend/types/FindingView";
  import CopyButton from "../controls/CopyButton.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import FindingCards from "./FindingCards.svelte";

  const { view }: { view: ExchangeView } = $props();

  function isLinked({ event, block }: FindingView): boolean {
    const [first = 0, end = 0] = inspector.highlight?.events ?? [];
    const linked = inspector.highlight?.block ?? null;
    return block !== null && linked !== null ? block === linked : first <= event && event < end;
  }
</script>

<FindingCards findings={view.findings} {isLinked} goTo={(at) => inspector.goToFinding(at)}>
  {#snippet actions({ spot, request_path: path, about_request }, at)}
    <CopyButton label="Copy as a bug report" text={() => api.bugReport({ exchange: view.id, finding: at })}>
      Bug report
    </CopyButton>
    {#if screen.isDemo}<!-- A demo has no request to show. -->{:else if spot === null && path !== null}
      <button class="button" title="Show it in the request" onclick={() => inspector.showRequest(view.id, "", path)}>
        Show {path}
      </button>
    {:else if spot === null && about_request}
      <button class="button" onclick={() => inspector.showRequest(view.id, "")}>Show the request</button>
    {/if}
  {/snippet}
</FindingCards>
