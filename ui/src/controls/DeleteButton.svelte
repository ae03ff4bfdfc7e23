<!-- Asks once before it deletes. -->
<script lang="ts">
  const { question, remove }: { question: string; remove: () => unknown } = $props();
  let asked = $state(false);
</script>

<button
  class={["button", { "tone-bad": asked }]}
  type="button"
  onclick={() => (asked ? remove() : (asked = true))}
  onblur={() => (asked = false)}
>
  {asked ? question : "Delete"}
</button>
