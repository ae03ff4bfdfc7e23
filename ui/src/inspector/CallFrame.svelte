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

<article class={{ shares }} aria-label="Call {number}: {name}">
  <header>
    {#if shares}
      <div class="row small">
        <b class="mono clip"><span class="dim">#{number}</span> {name}</b><span class="dim clip ticker">{figures}</span>
      </div>
    {/if}
    <Steps {steps} />
    {#if fault}<p class="small tone-{fault.tone}">{fault.text}</p>{/if}
  </header>
  {@render children()}
  {#if footer}<footer class="column">{@render footer()}</footer>{/if}
</article>

<style>
  /* The panes of all the calls on show share one column, unless the calls stand side by side. */
  article {
    display: var(--panel, contents);
    flex-direction: column;
    min-width: 0;
  }

  .shares > header {
    border-top: 3px double var(--line);
  }

  header {
    flex: none;
    overflow-wrap: anywhere;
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
