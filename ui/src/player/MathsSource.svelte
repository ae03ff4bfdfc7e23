<!-- Stands in for `markdown/Maths.svelte`, whose fonts are too large to travel in the file. -->
<script lang="ts">
  const { formula }: { formula: { source: string } } = $props();
</script>

<code>{formula.source}</code>
