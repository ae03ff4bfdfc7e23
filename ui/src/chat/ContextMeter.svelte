<!-- The tokens of the last request, and how full they leave the context. -->
<script lang="ts">
  import type { ChatHeader } from "../backend/types/ChatHeader";

  const { header }: { header: ChatHeader } = $props();
  const { tokens, context_use: use } = $derived(header);
  /** In less room the counts are left out, since they are under the reply too. */
  const ROOMY = 200;
  let width = $state(ROOMY);
  const spell = (count: number): string => count.toLocaleString("en");
</script>

<span class="row dim small grow meter" title={use?.detail} bind:clientWidth={width}>
  {#if tokens}
    {#if width >= ROOMY}<span class="clip">Last: {spell(tokens.input)} in · {spell(tokens.output)} out</span>{/if}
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
