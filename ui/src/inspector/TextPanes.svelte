<!-- A reply that has no call: its text and its thinking, fragment by fragment. -->
<script lang="ts">
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import { inspector } from "../stores/inspector.svelte";
  import Pane from "./Pane.svelte";
  import { SNAPSHOT } from "./paneSizes";

  const { view, verdict }: { view: ExchangeView; verdict: string } = $props();
</script>

<div class="column grow texts">
  <header class="small">
    <p>{verdict}</p>
    <div class="row dim"><span class="clip ticker">{view.summary}</span></div>
  </header>
  {#each view.texts as { block, title, open, figures } (`${view.id}.${block}`)}
    <Pane
      title="{title}, as it arrived"
      label={title}
      source={{ is: "text", exchange: view.id, block }}
      until={inspector.until}
      follows
      version={figures + open}
      tail={open}
      growing={open}
      {...SNAPSHOT}
      mark={inspector.highlight?.block === block ? inspector.highlight.raw : null}
      pick={(at) => inspector.select({ fragment: { block, at } })}
    >
      {#snippet note()}{figures}{/snippet}
    </Pane>
  {/each}
</div>

<style>
  .texts {
    overflow-y: auto;
  }

  header {
    flex: none;
    padding: 12px var(--gutter);
  }

  .ticker {
    text-align: left;
  }
</style>
