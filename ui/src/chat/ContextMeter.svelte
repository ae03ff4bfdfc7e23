<!-- The tokens of the last request, and how full they leave the context. -->
<script lang="ts">
  import type { ChatHeader } from "../backend/types/ChatHeader";

  const { header }: { header: ChatHeader } = $props();
  const { tokens, context_use: use } = $derived(header);
  const spell = (count: number): string => count.toLocaleString("en");
</script>

<span class="row dim small grow meter" title={use?.detail}>
  {#if tokens}
    <span class="clip last">Last: {spell(tokens.input)} in · {spell(tokens.output)} out</span>
    {#if use?.percent}
      <span
        class={["row full", { "tone-live": use.nearly_full }]}
        role="img"
        aria-label="The context is {use.percent}% full"
      >
        <svg width="14" height="14" viewBox="0 0 14 14">
          <circle cx="7" cy="7" r="5.5" stroke="var(--line)" />
          <circle
            cx="7"
            cy="7"
            r="5.5"
            stroke="currentColor"
            pathLength="100"
            stroke-dasharray="{use.percent} 100"
            transform="rotate(-90 7 7)"
          />
        </svg>
        {use.percent}%
      </span>
    {/if}
  {/if}
</span>

<style>
  .meter {
    justify-content: end;
    container-type: inline-size;
  }

  /* The counts are under the reply too. */
  @container (width < 200px) {
    .last {
      display: none;
    }
  }

  .full {
    flex: none;
    gap: 4px;
  }

  circle {
    fill: none;
    stroke-width: 2.4;
  }
</style>
