<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";

  import type { EntryItem } from "../backend/types/EntryItem";
  import CopyButton from "../controls/CopyButton.svelte";
  import { beginEdit } from "../stores/chatActions";
  import { composer } from "../stores/composer.svelte";
  import { screen } from "../stores/screen.svelte";
  import Files from "./Files.svelte";
  import ForkNav from "./ForkNav.svelte";
  import Prompt from "./Prompt.svelte";

  const { item }: { item: Extract<EntryItem, { is: "user" }> } = $props();
</script>

<div class="user column">
  {#if item.attachments.length > 0}<Files files={item.attachments} />{/if}
  <div class="row said">
    {#if !screen.isDemo}<span class="row tools">
        <CopyButton label="Copy the message" text={() => item.text} />
        <button
          class="link"
          aria-label="Edit the message"
          title="Edit, as a new branch"
          onclick={() => beginEdit(item.id)}
        >
          <Pencil size={13} />
        </button>
      </span>{/if}
    {#if item.text.trim()}<Prompt text={item.text} editing={composer.editing?.message === item.id} />{/if}
  </div>
  {#if item.fork}<ForkNav fork={item.fork} />{/if}
</div>

<style>
  .user {
    align-items: end;
    justify-content: end;
    margin: 4px 0;
    gap: 6px;
  }

  .said {
    max-width: 100%;
    align-items: end;
  }

  .tools {
    flex: none;
    padding-bottom: 12px;
    opacity: 0;
  }

  .user:is(:hover, :focus-within) .tools {
    opacity: 1;
  }
</style>
