<!-- A button that opens a list of choices. -->
<script module lang="ts">
  export type { Choice } from "./choice";
</script>

<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import Ellipsis from "@lucide/svelte/icons/ellipsis";
  import { DropdownMenu } from "bits-ui";
  import type { Snippet } from "svelte";

  import type { Choice } from "./choice";
  import ToneIcon from "./ToneIcon.svelte";

  /** With no children it is a button of three dots. */
  const { label, choices, children }: { label: string; choices: Choice[]; children?: Snippet } = $props();
  /** A tooltip would cover the open menu. */
  let open = $state(false);
</script>

<DropdownMenu.Root bind:open>
  <DropdownMenu.Trigger
    class="button {children ? 'menu-button' : 'icon'}"
    title={open ? undefined : label}
    aria-label={children ? undefined : label}
  >
    {#if children}<span class="clip">{@render children()}</span>
      <ChevronDown size={13} class="dim" />{:else}<Ellipsis size={14} />{/if}
  </DropdownMenu.Trigger>
  <DropdownMenu.Portal>
    <DropdownMenu.Content class="floating menu" align="end" sideOffset={6} collisionPadding={8} aria-label={label}>
      {#each choices as choice, at (at)}
        <DropdownMenu.Item class="row menu-item" disabled={choice.disabled} onSelect={choice.pick}>
          {#if choice.tone}<ToneIcon tone={choice.tone} />{/if}
          <span class="clip grow">{choice.text}</span>
          {#if choice.detail}<span class="dim small">{choice.detail}</span>{/if}
          {#if choice.chosen}<Check size={14} aria-label="chosen" />{/if}
        </DropdownMenu.Item>
      {/each}
    </DropdownMenu.Content>
  </DropdownMenu.Portal>
</DropdownMenu.Root>

<style>
  :global {
    .button.menu-button {
      flex: 0 1 auto;
      min-width: 0;
      padding-right: 6px;
      gap: 4px;
    }

    .floating.menu {
      min-width: 220px;
      max-width: 420px;
      max-height: min(420px, var(--bits-floating-available-height));
      overflow-y: auto;
      padding: 4px;
      border-radius: var(--radius-card);
    }

    .menu-item {
      padding: 6px 8px;
      border-radius: var(--radius);
      cursor: pointer;
      outline: none;
    }

    .menu-item[data-disabled] {
      opacity: 0.45;
      cursor: default;
    }

    .menu-item[data-highlighted] {
      background: var(--raised);
    }
  }
</style>
