<script lang="ts">
  import Markdown from "../markdown/Markdown.svelte";
  import CallCard from "./CallCard.svelte";
  import { chat } from "./chat.svelte";
  import Fold from "../controls/Fold.svelte";
  import Lines from "../lines/Lines.svelte";
  import NoticeCard from "./NoticeCard.svelte";
  import PhaseLine from "./PhaseLine.svelte";

  let scroller: HTMLElement | undefined = $state();
  /** The view follows the stream until the user scrolls up, and again once they reach the end. */
  let follows = true;
  let lastTop = 0;

  function scrolled(): void {
    if (!scroller) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    follows = scrollHeight - scrollTop - clientHeight < 8 || (follows && scrollTop >= lastTop);
    lastTop = scrollTop;
  }

  function follow(element: HTMLElement): () => void {
    const observer = new ResizeObserver(() => follows && scroller?.scrollTo(0, scroller.scrollHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }

  $effect(() => {
    void chat.turns;
    follows = true;
    scroller?.scrollTo(0, scroller.scrollHeight);
  });
</script>

<div class="scroller grow" bind:this={scroller} onscroll={scrolled} {@attach follow}>
  <div class="entries" role="log" aria-label="Chat" aria-busy={chat.phase.is === "streaming"} {@attach follow}>
    {#each chat.entries as { key, item } (key)}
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
    <PhaseLine />
  </div>
</div>

<style>
  .scroller {
    min-height: 0;
    overflow: hidden scroll;
  }

  .entries {
    display: flex;
    flex-direction: column;
    gap: 12px;
    padding: 24px calc(var(--margin) - 10px) 24px var(--margin);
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
