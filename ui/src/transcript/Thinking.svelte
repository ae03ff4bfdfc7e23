<script lang="ts">
  import FoldedText from "./FoldedText.svelte";

  const { text, open }: { text: string; open: boolean } = $props();
</script>

<FoldedText summary={open ? "Thinking…" : "Thinking"} text={text || "The provider did not show this thinking."} />
