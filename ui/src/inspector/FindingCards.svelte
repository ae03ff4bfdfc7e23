<script lang="ts">
  import type { Snippet } from "svelte";

  import type { FindingView } from "../backend/types/FindingView";
  import { TONES } from "./severity";

  interface Props {
    findings: FindingView[];
    /** Whether it concerns what is highlighted elsewhere. */
    isLinked?: (finding: FindingView) => boolean;
    /** Shows the stream as it stood at the finding in this position. */
    goTo: (at: number) => unknown;
    actions?: Snippet<[FindingView, number]>;
  }
  const { findings, isLinked, goTo, actions }: Props = $props();
</script>

<ul>
  {#each findings as finding, at (at)}
    <li class={{ linked: finding.spot !== null && isLinked?.(finding) }}>
      <div class="row small">
        <b class="tone-{TONES[finding.severity]}">{finding.severity}</b>
        <span class="mono clip grow">{finding.code}</span>
        {@render actions?.(finding, at)}
        {#if finding.spot !== null}
          <button class="button" title="Show the stream as it stood then" onclick={() => goTo(at)}>
            {finding.spot}
          </button>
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
    grid-template-columns: minmax(0, 1fr);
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

  .row {
    flex-wrap: wrap;
    row-gap: 4px;
  }

  .grow {
    flex-basis: auto;
  }
</style>
