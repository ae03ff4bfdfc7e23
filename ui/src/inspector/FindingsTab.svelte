<script lang="ts">
  import type { AttemptView } from "../backend/types/AttemptView";
  import type { Finding } from "../backend/types/Finding";
  import { focus } from "./focus.svelte";

  const { view }: { view: AttemptView } = $props();
  const TONES = { error: "bad", warning: "live", note: "quiet" };

  function showEvent({ event }: Finding): void {
    focus.show(view.id, "events");
    focus.event = event;
  }
</script>

{#if view.findings.length === 0}
  <p class="empty">{view.streaming ? "Nothing odd so far." : "No findings about this stream."}</p>
{:else}
  <ul>
    {#each view.findings as finding, at (at)}
      {const call = $derived(view.calls.find(({ card }) => card.block === finding.block))}
      <li>
        <div class="row small">
          <b class="tone-{TONES[finding.severity]}">{finding.severity}</b>
          <span class="mono clip grow">{finding.code}</span>
          {#if call}<button class="button" onclick={() => focus.show(view.id, "calls", finding.block)}>
              Call
            </button>{/if}
          <button class="button" onclick={() => showEvent(finding)}>Event {finding.event}, byte {finding.byte}</button>
        </div>
        <p>{finding.message}</p>
        <p class="dim">{finding.advice}</p>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    margin: 0;
    padding: 0;
    overflow-y: auto;
    list-style: none;
  }

  li {
    display: grid;
    gap: 3px;
    padding: 12px var(--gutter);
    border-bottom: 1px solid var(--line);
    overflow-wrap: anywhere;
  }

  b {
    text-transform: capitalize;
  }
</style>
