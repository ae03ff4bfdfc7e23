<!-- Keeps the open chat's options under a name. -->
<script lang="ts">
  import type { SetupRow } from "../backend/types/SetupRow";
  import { saveSetup } from "../stores/setups";

  const { setups }: { setups: SetupRow[] } = $props();
  /** Null until the user asks to save. */
  let name: string | null = $state(null);
  const replaces = $derived(setups.some((setup) => setup.name.toLowerCase() === name?.trim().toLowerCase()));

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (name !== null && (await saveSetup(name))) name = null;
  }
</script>

{#if name === null}
  <div class="row small">
    <button class="link accent" onclick={() => (name = "")}>Save as a set-up…</button>
    <span class="dim clip">with this chat's tools and folder</span>
  </div>
{:else}
  <form class="row" onsubmit={save}>
    <input
      class="field"
      aria-label="Name of the set-up"
      placeholder="Name of the set-up"
      bind:value={name}
      {@attach (input) => input.focus()}
    />
    <button class="button primary" disabled={!name.trim()}>{replaces ? "Replace" : "Save"}</button>
    <button class="button" type="button" onclick={() => (name = null)}>Cancel</button>
  </form>
{/if}
