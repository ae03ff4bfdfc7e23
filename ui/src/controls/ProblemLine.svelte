<!-- The last thing that the backend refused. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import { problem } from "../backend/problem.svelte";
  import { chat } from "../chat/chat.svelte";
</script>

{#if problem.message}
  <div class="alert row" role="alert">
    <p class="grow">{problem.message}</p>
    {#if chat.head}
      <button class="link" aria-label="Dismiss" onclick={() => (problem.message = null)}><X size={14} /></button>
    {:else}
      <button class="button" onclick={() => chat.open()}>Try again</button>
    {/if}
  </div>
{/if}

<style>
  .alert {
    margin-bottom: 8px;
  }
</style>
