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

  b {
    text-transform: capitalize;
  }
</style>
