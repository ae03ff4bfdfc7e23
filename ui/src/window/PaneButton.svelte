<script lang="ts">
  import PanelLeft from "@lucide/svelte/icons/panel-left";
  import PanelRight from "@lucide/svelte/icons/panel-right";

  import { panes } from "./layout.svelte";

  const { pane }: { pane: "sidebar" | "inspector" } = $props();
  const label = $derived(`${panes.layout?.[`${pane}_folded`] ? "Show" : "Hide"} the ${pane}`);
</script>

<button class="link" aria-label={label} title={label} onclick={() => panes.toggle(pane)}>
  {#if pane === "sidebar"}<PanelLeft size={15} />{:else}<PanelRight size={15} />{/if}
</button>
