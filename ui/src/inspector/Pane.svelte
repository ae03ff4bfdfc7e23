<!-- A titled part of a tab, whose text can be copied. -->
<script lang="ts">
  import type { ComponentProps, Snippet } from "svelte";

  import { api } from "../backend/api";
  import { contextMenu, copying } from "../controls/contextMenu";
  import CopyButton from "../controls/CopyButton.svelte";
  import Lines from "../lines/Lines.svelte";

  interface Props extends ComponentProps<typeof Lines> {
    title: string;
    /** It is given what the source says of itself, which is shown if there is no such snippet. */
    note?: Snippet<[string]>;
    tools?: Snippet;
    /** A row of controls under the title. */
    bar?: Snippet;
  }
  const { title, note, tools, bar, ...lines }: Props = $props();
  let about = $state("");
  const text = (): Promise<string> => api.sourceText({ source: lines.source, until: lines.until ?? null });
</script>

<section class={lines.share ? "shares" : "column grow"} {@attach contextMenu(() => [copying("Copy all", text)])}>
  <header class="row label">
    <h3>{title}</h3>
    <span class="clip ticker">
      {#if note}{@render note(about)}{:else}{about}{/if}
    </span>
    {@render tools?.()}
    <CopyButton label="Copy: {lines.label}" {text} />
  </header>
  <div class="row controls">{@render bar?.()}</div>
  <Lines {...lines} noted={(text) => (about = text)} />
</section>

<style>
  /* Its lines stand in the same column as those of its neighbours, so that what one does not need goes to the others. */
  .shares {
    display: contents;
  }

  .grow {
    flex-shrink: 0;
    min-height: 100px;
  }

  header {
    flex: none;
    padding: 9px var(--gutter) 5px;
  }

  section:not(:first-child) > header {
    border-top: 1px solid var(--line);
  }

  section > :global(.lines) {
    margin: 0 2px 9px 10px;
  }

  .controls {
    flex: none;
    margin: 0 var(--gutter) 5px;
  }

  .controls :global(.menu-button) {
    flex: none;
    max-width: 32%;
  }

  .controls:not(:has(*)) {
    display: none;
  }

  h3 {
    flex: none;
  }
</style>
