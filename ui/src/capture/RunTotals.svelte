<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { RunTotals } from "../backend/types/RunTotals";
  import { captures } from "../stores/captures.svelte";
  import { goToNextFinding } from "../stores/findings";

  const { totals, pick }: { totals: RunTotals; pick: (id: ExchangeId) => void } = $props();
</script>

<section class="row totals" aria-label="Totals">
  <dl class="grow" title={totals.detail}>
    {#each totals.figures as { value, label, is_bad }, at (at)}
      <div class="column">
        <dt class="label">{label}</dt>
        <dd class={{ "tone-bad": is_bad }}>{value}</dd>
      </div>
    {/each}
  </dl>
  <div class="bars" role="group" aria-label="Tokens in, by request">
    {#each totals.bars as { exchange, height, tone, title }, at (at)}
      <button
        {title}
        aria-label={title}
        aria-current={exchange === captures.selected}
        tabindex="-1"
        onclick={() => pick(exchange)}
      >
        <i class={tone} style:height="{Math.max(height, 8)}%"></i>
      </button>
    {/each}
  </div>
  {#if totals.odd > 0}
    <button
      class="button end"
      aria-label="{totals.odd.toLocaleString('en')} N: next finding"
      title="Go to the next request with a finding (N, or Shift N for the one before)"
      data-repeats
      onclick={() => goToNextFinding(false)}
    >
      <TriangleAlert size={13} class="tone-live" />
      {totals.odd.toLocaleString("en")} <kbd class="label">N</kbd>
    </button>
  {/if}
</section>

<style>
  .totals {
    flex: none;
    flex-wrap: wrap;
    gap: 4px 12px;
    padding: 9px var(--gutter);
    border-bottom: 1px solid var(--line);
    container-type: inline-size;
  }

  dl {
    display: flex;
    flex: 1 1 auto;
    flex-wrap: wrap;
    gap: 4px 18px;
    max-width: 100%;
    margin: 0;
  }

  dl > div {
    flex-direction: column-reverse;
  }

  dt {
    font-weight: 400;
  }

  dd {
    margin: 0;
    font-size: var(--size-chat);
    font-weight: 600;
    font-variant-numeric: tabular-nums;
  }

  .bars {
    display: flex;
    flex: 1 1 0;
    justify-content: end;
    min-width: 0;
    height: 30px;
    overflow: hidden;
  }

  kbd {
    padding: 0 4px;
    border: 1px solid var(--line);
    border-radius: 3px;
    font-family: inherit;
  }

  .bars button {
    display: flex;
    flex: 0 1 11px;
    align-items: end;
    min-width: 0;
    padding-left: 1px;
  }

  i {
    width: 100%;
    border-radius: 2px;
    background: var(--accent);
    opacity: 0.5;
  }

  .bad {
    background: var(--bad);
  }

  .live {
    background: var(--caret);
  }

  button:is(:hover, [aria-current="true"]) i,
  .bad,
  .live {
    opacity: 1;
  }

  @container (width < 470px) {
    .bars {
      display: none;
    }

    dl {
      display: contents;
    }

    dd {
      font-size: var(--size-ui);
    }
  }
</style>
