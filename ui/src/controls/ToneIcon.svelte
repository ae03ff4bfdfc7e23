<!-- A state as a shape, so that it never rests on colour alone. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Hand from "@lucide/svelte/icons/hand";
  import Minus from "@lucide/svelte/icons/minus";
  import X from "@lucide/svelte/icons/x";

  import type { Tone } from "../backend/types/Tone";

  const { tone }: { tone: Tone } = $props();
  const Icon = $derived({ good: Check, bad: X, quiet: Minus, asking: Hand, live: null }[tone]);
</script>

<span class="icon tone-{tone}" aria-hidden="true">
  {#if Icon}<Icon size={13} strokeWidth={2.6} />{:else}<i></i>{/if}
</span>

<style>
  .icon {
    flex: none;
    display: inline-grid;
    place-items: center;
    width: 13px;
    height: 13px;
  }

  i {
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: var(--caret);
  }
</style>
