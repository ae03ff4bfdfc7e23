<!-- Under an answer: what can be done with it, the model that wrote it, and what it cost. -->
<script lang="ts">
  import Columns2 from "@lucide/svelte/icons/columns-2";
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";

  import type { Footer } from "../backend/types/Footer";
  import CopyButton from "../controls/CopyButton.svelte";
  import Spending from "../controls/Spending.svelte";
  import { chat } from "../stores/chat.svelte";
  import { compare, regenerate } from "../stores/chatActions";
  import ForkNav from "./ForkNav.svelte";
  import RegenerateWith from "./RegenerateWith.svelte";

  const { footer, text }: { footer: Footer; text: () => string } = $props();
  const { answers: prompt, reply } = $derived(footer);
</script>

<div class="row footer">
  {#if prompt !== null}
    <CopyButton label="Copy the reply" {text} />
    <button
      class="link"
      aria-label="Regenerate"
      title="Regenerate, as a new branch"
      disabled={chat.phase.is !== "idle"}
      onclick={() => regenerate(prompt)}
    >
      <RefreshCw size={13} />
    </button>
  {/if}
  {#each footer.forks as fork, at (at)}<ForkNav {fork} />{/each}
  {#if prompt !== null && reply !== null}
    {#if footer.has_alternative}
      <button
        class="link"
        aria-label="Compare side by side"
        title="Compare side by side"
        onclick={() => compare(prompt)}
      >
        <Columns2 size={13} />
      </button>
    {/if}
    <RegenerateWith {prompt} {reply} model={footer.model} />
  {/if}
  {#if footer.spending}<span class="row end"><Spending spending={footer.spending} /></span>{/if}
</div>

<style>
  .footer {
    flex-wrap: wrap;
    min-height: 22px;
    margin-top: 6px;
    gap: 2px 12px;
  }
</style>
