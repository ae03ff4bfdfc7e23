<!-- A chip for each call of a reply, above the panels of those that are shown. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { CallCard } from "../backend/types/CallCard";
  import ToneIcon from "../controls/ToneIcon.svelte";

  interface Props {
    calls: Pick<CallCard, "block" | "name" | "status">[];
    /** The blocks of those that are shown. */
    shown: number[];
    /** Those of the call that is shown, if it is the only one. */
    figures: string;
    /** Even two calls stand side by side, so that neither has to be scrolled to. */
    abreast?: boolean;
    pick: (block: number) => void;
    children: Snippet;
  }
  const { calls, shown, figures, abreast = false, pick, children }: Props = $props();

  const MOST_CHIPS = 50;
  const current = $derived(calls.findIndex(({ block }) => block === shown[0]));
  const from = $derived(Math.floor(Math.max(0, current) / MOST_CHIPS) * MOST_CHIPS);
  const to = $derived(from + MOST_CHIPS);

  /** Scrolls only the chips, and not a page that a player is framed in. */
  function showCurrent(chips: HTMLElement): void {
    const chip = current >= 0 && chips.querySelector("[aria-pressed=true]");
    const above = chip ? chip.getBoundingClientRect().top - chips.getBoundingClientRect().top : 0;
    if (above < 0 || above > chips.clientHeight - 24) chips.scrollTop += above - chips.clientHeight / 2 + 9;
  }
</script>

{#snippet others(next: { block: number } | undefined, text: string)}
  {#if next}<button class="button" data-repeats onclick={() => pick(next.block)}>{text}</button>{/if}
{/snippet}

<div class={["row chips", { spaced: shown.length > 1 }]} {@attach showCurrent}>
  {@render others(calls[from - 1], `${from} earlier`)}
  {#each calls.slice(from, to) as { block, name, status }, at (block)}
    <button class="button mono" aria-pressed={shown.includes(block)} title={status.text} onclick={() => pick(block)}>
      <ToneIcon tone={status.tone} />
      {#if calls.length > 1}<span class="dim">#{from + at + 1}</span>{/if}
      <span class="clip">{name}</span>
    </button>
  {/each}
  {@render others(calls[to], `${calls.length - to} later`)}
  {#if shown.length === 1}
    <span class="dim small clip ticker" style:min-width="{figures.length / 2}em">{figures}</span>
  {/if}
</div>
<div class={["panels column grow", { many: shown.length > (abreast ? 1 : 2) }]}>{@render children()}</div>

<style>
  .chips {
    flex: none;
    flex-wrap: wrap;
    max-height: 106px;
    overflow-y: auto;
    padding: 12px var(--gutter) 0;
    gap: 6px;
  }

  .spaced {
    padding-bottom: 12px;
  }

  .button {
    max-width: 100%;
    padding-left: 7px;
    color: var(--dim);
  }

  .button[aria-pressed="true"] {
    border-color: var(--accent);
    color: var(--text);
  }

  .panels {
    overflow-y: auto;
  }

  @container (width >= 560px) {
    .many {
      --panel: flex;
      display: grid;
      grid-template-columns: repeat(2, minmax(0, 1fr));
      grid-auto-rows: minmax(min-content, 1fr);
    }
  }
</style>
