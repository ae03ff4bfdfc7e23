<!-- The findings about a request, above it. -->
<script lang="ts">
  import type { FindingView } from "../backend/types/FindingView";
  import { TONES } from "./severity";

  const { findings, show }: { findings: FindingView[]; show: (path: string) => void } = $props();
</script>

{#if findings.length > 0}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <ul aria-label="Findings about the request" tabindex="0">
    {#each findings as { severity, code, message, advice, request_path: path }, at (at)}
      <li>
        <div class="row small">
          <b class="tone-{TONES[severity]}">{severity}</b>
          <span class="mono clip grow">{code}</span>
          {#if path !== null}
            <button class="link accent" onclick={() => show(path)}><span class="clip">Show {path}</span></button>
          {/if}
        </div>
        <p>{message} <span class="dim">{advice}</span></p>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    flex: none;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
    max-height: 30%;
    margin: 0;
    padding: 10px var(--gutter);
    border-bottom: 1px solid var(--line);
    overflow-y: auto;
    overflow-wrap: anywhere;
    list-style: none;
  }

  b {
    text-transform: capitalize;
  }

  button {
    max-width: 50%;
  }
</style>
