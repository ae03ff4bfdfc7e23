<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import type { FindingView } from "../backend/types/FindingView";
  import { inspector } from "../stores/inspector.svelte";
  import { TONES } from "./severity";

  const { view }: { view: ExchangeView } = $props();

  function isLinked({ event, block }: FindingView): boolean {
    const [first = 0, end = 0] = inspector.highlight?.events ?? [];
    const linked = inspector.highlight?.block ?? null;
    return block !== null && linked !== null ? block === linked : first <= event && event < end;
  }
</script>

<ul>
  {#each view.findings as finding, at (at)}
    <li class={{ linked: finding.spot !== null && isLinked(finding) }}>
      <div class="row small">
        <b class="tone-{TONES[finding.severity]}">{finding.severity}</b>
        <span class="mono clip grow">{finding.code}</span>
        {#if finding.spot !== null}
          <button class="button" title="Show the stream as it stood then" onclick={() => inspector.goToFinding(at)}>
            {finding.spot}
          </button>
        {:else if finding.request_path !== null}
          {const path = $derived(finding.request_path)}
          <button
            class="button"
            title="Show it in the request"
            onclick={() => inspector.showRequest(view.id, "", path)}
          >
            Show {path}
          </button>
        {:else if finding.about_request}
          <button class="button" onclick={() => inspector.showRequest(view.id, "")}>Show the request</button>
        {/if}
      </div>
      <p>{finding.message}</p>
      <p class="dim">{finding.advice}</p>
    </li>
  {/each}
</ul>

<style>
  ul {
    margin: 0;
    padding: 0;
    display: grid;
    gap: 10px;
    list-style: none;
  }

  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
    padding: 8px 12px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    overflow-wrap: anywhere;
  }

  .linked {
    border-color: var(--accent);
  }

  b {
    text-transform: capitalize;
  }
</style>
