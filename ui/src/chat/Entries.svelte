<script lang="ts">
  import type { Entry } from "../backend/types/Entry";
  import Fold from "../controls/Fold.svelte";
  import Lines from "../lines/Lines.svelte";
  import Markdown from "../markdown/Markdown.svelte";
  import CallCard from "./CallCard.svelte";
  import { chat } from "./chat.svelte";
  import NoticeCard from "./NoticeCard.svelte";

  const { entries }: { entries: Entry[] } = $props();
</script>

<div class="entries">
  {#each entries as { key, item } (key)}
    {#if item.is === "user"}
      <p class={["user", { editing: chat.editing?.message === item.id }]}>{item.text}</p>
    {:else if item.is === "text"}
      <Markdown text={item.text} open={item.open} />
    {:else if item.is === "thinking"}
      <Fold summary={item.open ? "Thinking…" : "Thinking"}>
        <p class="thought">{item.text || "The provider did not show this thinking."}</p>
      </Fold>
    {:else if item.is === "call"}
      <CallCard call={item} />
    {:else if item.is === "opaque"}
      <Fold summary={item.label}>
        <Lines source={{ is: "block", attempt: item.attempt, block: item.block }} label={item.label} most={14} />
      </Fold>
    {:else}
      <NoticeCard notice={item} />
    {/if}
  {/each}
</div>

<style>
  .entries {
    display: flex;
    flex-direction: column;
    gap: 12px;
    font-size: var(--size-chat);
    line-height: 1.6;
    overflow-wrap: anywhere;
  }

  .user {
    align-self: flex-end;
    max-width: 86%;
    margin: 10px 0 6px;
    padding: 9px 14px;
    border-radius: var(--radius-large);
    background: var(--raised);
    white-space: pre-wrap;
    cursor: text;
  }

  .user:first-child {
    margin-top: 0;
  }

  .editing {
    outline: 1px dashed var(--accent);
  }

  .thought {
    color: var(--dim);
    font-size: var(--size-ui);
    white-space: pre-wrap;
  }
</style>
