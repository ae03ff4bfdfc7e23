<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Copy from "@lucide/svelte/icons/copy";
  import type { Snippet } from "svelte";

  import { copyText } from "./clipboard";

  const { label, text, children }: { label: string; text: () => string | Promise<string>; children?: Snippet } =
    $props();
  let copied = $state(false);

  async function copy(): Promise<void> {
    copied = await copyText(text());
    setTimeout(() => (copied = false), 1500);
  }
</script>

<button class="link" aria-label={label} title={copied ? "Copied" : label} onclick={copy}>
  {#if copied}<Check size={13} />{:else}<Copy size={13} />{/if}
  {@render children?.()}
</button>
