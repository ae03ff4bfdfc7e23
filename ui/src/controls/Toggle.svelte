<script lang="ts">
  import { Switch } from "bits-ui";

  const { label, on, set }: { label: string; on: boolean; set: (on: boolean) => void } = $props();
</script>

<Switch.Root class="toggle" aria-label={label} bind:checked={() => on, set}>
  <Switch.Thumb class="toggle-thumb" />
</Switch.Root>

<style>
  :global {
    .toggle {
      flex: none;
      width: 30px;
      height: 18px;
      padding: 2px;
      border-radius: 9px;
      background: var(--ghost);
      outline-offset: 2px;
    }

    .toggle[data-state="checked"] {
      background: var(--accent);
    }

    .toggle-thumb {
      display: block;
      width: 14px;
      height: 14px;
      border-radius: 50%;
      background: var(--bg);
    }

    .toggle-thumb[data-state="checked"] {
      margin-left: 12px;
    }
  }
</style>
