<script lang="ts">
  import { api } from "../backend/api";
  import { contextMenu } from "../controls/contextMenu";
  import Fold from "../controls/Fold.svelte";
  import Lazy from "../controls/Lazy.svelte";
  import Lines from "../lines/Lines.svelte";
  import Markdown from "../markdown/Markdown.svelte";
  import { chat } from "../stores/chat.svelte";
  import { inChat } from "../stores/chatActions";
  import type { ChatEntry } from "../stores/edits";
  import CallCard from "./CallCard.svelte";
  import { entryMenu } from "./entryMenu";
  import { inRuns } from "./entryRuns";
  import FoldedText from "./FoldedText.svelte";
  import NoticeCard from "./NoticeCard.svelte";
  import ReplyFooter from "./ReplyFooter.svelte";
  import Sources from "./Sources.svelte";
  import Thinking from "./Thinking.svelte";
  import UserMessage from "./UserMessage.svelte";

  const { entries, hasFooters = true }: { entries: ChatEntry[]; hasFooters?: boolean } = $props();

  const CARD_HEIGHT = 71;

  /** The text of the turn that ends with this entry. */
  function answer(key: string): string {
    const upTo = entries.slice(0, entries.findIndex((entry) => entry.key === key) + 1);
    const turn = upTo.slice(upTo.findLastIndex(({ item }) => item.is === "user"));
    return turn.flatMap(({ item }) => (item.is === "text" ? [item.text] : [])).join("\n\n");
  }
</script>

{#snippet one({ key, message, item, footer, blocks }: ChatEntry)}
  <div
    class={["entry", { found: message !== null && message === chat.found }]}
    data-message={message}
    data-key={key}
    {@attach contextMenu(() => entryMenu(entries, key, answer))}
  >
    {#if item.is === "user"}
      <UserMessage {item} />
    {:else if item.is === "text"}
      <Markdown blocks={blocks?.list ?? item.blocks} />
      <Sources citations={item.citations} />
    {:else if item.is === "thinking"}
      <Thinking text={item.text} open={item.open} />
    {:else if item.is === "call"}
      <CallCard call={item} />
    {:else if item.is === "opaque"}
      <Fold summary={item.label}>
        <Lines source={{ is: "block", exchange: item.exchange, block: item.block }} label={item.label} most={14} />
      </Fold>
    {:else if item.is === "imported"}
      <FoldedText summary={item.label} text={item.text} mono />
    {:else if item.is === "forgotten"}
      <p class="row small dim forgotten">
        <span class="grow">The model no longer sees the messages above.</span>
        <button class="link accent" onclick={() => inChat((id) => api.rememberAll({ id }))}>Send them again</button>
      </p>
    {:else}
      <NoticeCard notice={item} />
    {/if}
    {#if footer && hasFooters}<ReplyFooter {footer} text={() => answer(key)} />{/if}
  </div>
{/snippet}

<div class="entries">
  {#each inRuns(entries) as part (Array.isArray(part) ? `${part[0].key}+` : part.key)}
    {#if Array.isArray(part)}
      <div class="run" data-message={part[0].message}>
        <Lazy lazy estimate={() => part.length * CARD_HEIGHT}>
          {#each part as entry (entry.key)}{@render one(entry)}{/each}
          {#snippet standIn()}
            {#each part as { key, item } (key)}
              {#if item.is === "call"}<p data-key={key}>{item.name} {item.glimpse}</p>{/if}
            {/each}
          {/snippet}
        </Lazy>
      </div>
    {:else}
      {@render one(part)}
    {/if}
  {/each}
</div>

<style>
  .entries {
    font-size: var(--size-chat);
    line-height: 1.6;
    overflow-wrap: anywhere;
  }

  :is(.entry, .run) + :is(.entry, .run) {
    margin-top: 12px;
  }

  .found {
    border-radius: 4px;
    background: var(--live-tint);
    box-shadow: 0 0 0 6px var(--live-tint);
  }

  .forgotten {
    padding-bottom: 4px;
    border-bottom: 1px dashed var(--ghost);
  }
</style>
