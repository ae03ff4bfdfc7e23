<!-- No real href, so that no gesture can make the webview load or preconnect to it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { platform } from "../backend/platform";
  import { reporting } from "../stores/problem.svelte";
  import { contextMenu, copying } from "./contextMenu";

  const { link, children }: { link: string; children: Snippet } = $props();

  const open = (): Promise<boolean> => reporting(() => platform.openLink(link));

  function openOutside(event: MouseEvent): void {
    event.preventDefault();
    void open();
  }
</script>

{#if URL.canParse(link)}
  <a
    href="#link"
    title={link}
    draggable="false"
    onclick={openOutside}
    {@attach contextMenu(() => [{ text: "Open the link", pick: open }, copying("Copy the link", () => link)])}
  >
    {@render children()}
  </a>
{:else}
  <!-- A relative link, as in a quoted document, leads nowhere from here. -->
  <span title={link}>{@render children()}</span>
{/if}

<style>
  a {
    color: var(--accent);
    text-underline-offset: 2px;
  }
</style>
