<!-- Some pages of a text. Far from the view they are one element, so a long text has few. -->
<script lang="ts">
  import Lazy from "../controls/Lazy.svelte";
  import { heightOf, rememberHeight } from "./heights";
  import Nodes from "./Nodes.svelte";
  import type { DrawnBlock } from "./pages";
  import { plainText } from "./plainText";

  /** The first `lazyPages` of them are drawn only near the view. */
  const { pages, lazyPages }: { pages: DrawnBlock[][]; lazyPages: number } = $props();
</script>

{#snippet plain(blocks: DrawnBlock[])}
  {#each plainText(blocks.flatMap(({ parts }) => parts.map(({ node }) => node))) as { text, isFormula }, at (at)}
    {#if isFormula}<span class="maths">{text}</span>{:else}{text}{/if}
  {/each}
{/snippet}

<Lazy lazy={lazyPages >= pages.length} estimate={() => heightOf(pages)}>
  {#each pages as page, at (at)}
    <Lazy lazy={at < lazyPages} estimate={() => heightOf([page])} measured={(height) => rememberHeight(page, height)}>
      <Nodes blocks={page} />
      {#snippet standIn()}{@render plain(page)}{/snippet}
    </Lazy>
  {/each}
  {#snippet standIn()}{@render plain(pages.flat())}{/snippet}
</Lazy>
