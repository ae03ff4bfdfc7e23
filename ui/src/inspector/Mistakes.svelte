<!-- Whether the three classic client mistakes would have broken on a call. -->
<script lang="ts">
  import type { Mistake } from "../backend/types/Mistake";
  import Fold from "../controls/Fold.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";

  const { mistakes }: { mistakes: Mistake[] } = $props();
  const breaking = $derived(mistakes.filter(({ breaks }) => breaks).length);
</script>

<Fold summary="{breaking} of {mistakes.length} classic client mistakes would break on this call">
  {#each mistakes as { code, name, breaks, why, naive } (code)}
    <div class="mistake small">
      <ToneIcon tone={breaks ? "bad" : "good"} />
      <p>{name} {breaks ? "breaks" : "works here"}. <span class="dim">{why}</span></p>
      {#if naive}
        <dl>
          <dt class="dim">It parses</dt>
          <dd>
            {#if naive.text || naive.wrong_text}
              <span class="mono">{naive.text}<span class="tone-bad wrong">{naive.wrong_text}</span></span>
            {:else}an empty string{/if}
          </dd>
          <dt class="dim">It gets</dt>
          <dd>{naive.outcome}</dd>
        </dl>
      {/if}
    </div>
  {/each}
</Fold>

<style>
  .mistake {
    display: grid;
    grid-template-columns: 13px minmax(0, 1fr);
    gap: 3px 8px;
    padding: 2px 0;
  }

  .mistake > :global(.icon) {
    margin-top: 2px;
  }

  dl {
    grid-column: 2;
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 2px 10px;
    margin: 0 0 4px;
    padding: 5px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--bg);
  }

  dd {
    margin: 0;
  }

  .mono {
    word-break: break-all;
  }

  .wrong {
    text-decoration: underline;
    text-underline-offset: 3px;
  }
</style>
