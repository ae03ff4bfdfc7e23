<!-- Whether playing halts at a beat, or at all the beats of one kind. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import EyeOff from "@lucide/svelte/icons/eye-off";
  import type { SvelteSet } from "svelte/reactivity";

  const { label, ids, hidden }: { label: string; ids: string[]; hidden: SvelteSet<string> } = $props();
  const isShown = $derived(ids.some((id) => !hidden.has(id)));

  function toggle(): void {
    const hides = isShown;
    for (const id of ids) {
      if (hides) hidden.add(id);
      else hidden.delete(id);
    }
  }
</script>

<button type="button" class="row label" aria-pressed={isShown} onclick={toggle}>
  {#if isShown}<Eye size={12} class="accent" />{:else}<EyeOff size={12} />{/if}
  <span class="clip">{label}</span>
</button>

<style>
  button {
    max-width: 100%;
    padding: 2px 9px 2px 7px;
    gap: 5px;
    border: 1px dashed var(--ghost);
    border-radius: 12px;
  }

  [aria-pressed="true"] {
    border: 1px solid transparent;
    background: var(--accent-tint);
    color: var(--text);
  }
</style>
