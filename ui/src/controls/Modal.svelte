<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { Dialog } from "bits-ui";
  import type { Snippet } from "svelte";

  let {
    open = $bindable(),
    title,
    width,
    bar,
    bare = false,
    children,
  }: { open: boolean; title: string; width: number; bar?: Snippet; bare?: boolean; children: Snippet } = $props();
</script>

<Dialog.Root bind:open>
  <Dialog.Portal>
    <Dialog.Overlay class="veil" />
    <Dialog.Content
      class="floating modal column"
      style="width: {width}px"
      interactOutsideBehavior="ignore"
      onOpenAutoFocus={(event) => event.preventDefault()}
    >
      <header class={bare ? "unseen" : "bar"}>
        <Dialog.Title><b>{title}</b></Dialog.Title>
        {@render bar?.()}
        {#if !bare}<Dialog.Close class="link end" aria-label="Close"><X size={16} /></Dialog.Close>{/if}
      </header>
      {@render children()}
    </Dialog.Content>
  </Dialog.Portal>
</Dialog.Root>

<style>
  .unseen {
    height: 0;
    overflow: hidden;
  }

  .bar {
    padding: 0 20px;
    gap: 16px;
  }

  :global {
    .veil {
      position: fixed;
      inset: 0;
      background: rgb(0 0 0 / 40%);
    }

    .modal {
      position: fixed;
      inset: clamp(3vh, calc((100vh - 680px) / 2), 14vh) 0 auto;
      max-width: 94vw;
      max-height: min(94vh, 680px);
      margin: auto;
      overflow: hidden;
    }
  }
</style>
