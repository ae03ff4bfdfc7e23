<!-- What the user typed. -->
<script lang="ts">
  const { text, editing = false }: { text: string; editing?: boolean } = $props();
</script>

<p class={{ editing }}>{text}</p>

<style>
  p {
    min-width: 0;
    padding: 9px 14px;
    border-radius: var(--radius-large);
    background: var(--raised);
    white-space: pre-wrap;
    cursor: text;
  }

  .editing {
    outline: 1px dashed var(--accent);
  }
</style>
