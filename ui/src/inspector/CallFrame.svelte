<!-- A call's steps, above its panes. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { CallView } from "../backend/types/CallView";
  import Steps from "./Steps.svelte";

  interface Props extends Pick<CallView, "figures" | "steps" | "fault"> {
    name: string;
    number: number;
    /** It shares its tab with other calls. */
    shares: boolean;
    children: Snippet;
    footer?: Snippet;
  }
  const { name, number, shares, figures, steps, fault, children, footer }: Props = $props();
</script>

<article class={["column", { shares }]} aria-label="Call {number}: {name}">
  <header>
    {#if shares}
      <div class="row small">
        <b class="mono clip">{number} {name}</b><span class="dim clip ticker">{figures}</span>
      </div>
    {/if}
    <Steps {steps} />
    {#if fault}<p class="small tone-bad">{fault}</p>{/if}
  </header>
  {@render children()}
  {#if footer}<footer class="column">{@render footer()}</footer>{/if}
</article>

<style>
  article {
    min-height: auto;
  }

  .shares {
    margin-top: 12px;
    border-top: 3px double var(--line);
  }

  .shares + :global(.shares) {
    margin-top: 0;
  }

  header {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 10px var(--gutter) 12px;
  }

  footer {
    flex: none;
    padding: 8px var(--gutter) 8px 12px;
    gap: 4px;
    border-top: 1px solid var(--line);
  }
</style>
