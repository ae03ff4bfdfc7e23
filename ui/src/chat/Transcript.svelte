<script lang="ts">
  import History from "@lucide/svelte/icons/history";

  import { focus } from "../inspector/focus.svelte";
  import { player } from "../timeline/player.svelte";
  import { chat } from "./chat.svelte";
  import Entries from "./Entries.svelte";
  import PhaseLine from "./PhaseLine.svelte";

  /** While the inspector shows an earlier moment, the chat ends there too. */
  const past = $derived(focus.until === null ? null : focus.view);
  const pastId = $derived(past?.id);
  const before = $derived.by(() => {
    const at = chat.entries.findIndex(
      ({ attempt, item }) => attempt === pastId || (item.is === "notice" && item.attempt === pastId),
    );
    return pastId === undefined || at < 0 ? chat.entries : chat.entries.slice(0, at);
  });
  const entries = $derived(past ? [...before, ...(past.entries ?? [])] : chat.entries);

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
    void [chat.turns, pastId];
    follows = true;
    scroller?.scrollTo(0, scroller.scrollHeight);
  });
</script>

<div class="scroller grow" bind:this={scroller} onscroll={scrolled} {@attach follow}>
  <div class="log" role="log" aria-label="Chat" aria-busy={chat.phase.is === "streaming"} {@attach follow}>
    <Entries {entries} />
    {#if past}
      <p class="row small past" role="status">
        <History size={13} /> <span class="grow">The reply as it stood at {past.moment.label}</span>
        <button class="link accent" onclick={() => player.toNow()}>Back to now</button>
      </p>
    {:else}
      <PhaseLine />
    {/if}
  </div>
</div>

<style>
  .scroller {
    min-height: 0;
    overflow: hidden scroll;
  }

  .log {
    display: flex;
    flex-direction: column;
    gap: 12px;
    padding: 24px calc(var(--margin) - 10px) 24px var(--margin);
  }

  .past {
    padding: 6px 10px;
    border-radius: var(--radius-card);
    background: var(--accent-tint);
  }
</style>
