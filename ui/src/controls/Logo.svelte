<script lang="ts">
  const { size }: { size: number } = $props();
</script>

<svg width={size} height={size} viewBox="90 96 320 320" aria-hidden="true">
  <path
    d="M222 122h-10c-30 0-46 16-46 46v40c0 28-18 48-52 48 34 0 52 20 52 48v40c0 30 16 46 46 46h10"
    fill="none"
    stroke="var(--accent)"
    stroke-width="32"
    stroke-linecap="round"
    stroke-linejoin="round"
  />
  <rect x="256" y="186" width="140" height="140" rx="28" fill="var(--caret)" />
</svg>
