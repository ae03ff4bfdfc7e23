<!-- A titled part of a tab, whose text can be copied. -->
<script lang="ts">
  import type { ComponentProps, Snippet } from "svelte";

  import { api } from "../backend/api";
  import CopyButton from "../controls/CopyButton.svelte";
  import Lines from "../lines/Lines.svelte";

  const { title, note, ...lines }: { title: string; note?: Snippet } & ComponentProps<typeof Lines> = $props();
</script>

<section class={["column", { grow: lines.most === undefined }]}>
  <header class="row label">
    <h3>{title}</h3>
    <span class="clip end">{@render note?.()}</span>
    <CopyButton label="Copy: {lines.label}" text={() => api.sourceText(lines.source)} />
  </header>
  <Lines {...lines} />
</section>

<style>
  section {
    flex-shrink: 0;
    padding: 10px 2px 10px 10px;
  }

  section:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  .grow {
    min-height: 120px;
  }

  header {
    flex: none;
    margin: 0 14px 5px 6px;
  }

  h3 {
    flex: none;
  }
</style>
