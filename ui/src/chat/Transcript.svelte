<script lang="ts">
  import { chat } from "./chat.svelte";
  import Entries from "./Entries.svelte";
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
  <div class="log" role="log" aria-label="Chat" aria-busy={chat.phase.is === "streaming"} {@attach follow}>
    <Entries entries={chat.entries} />
    <PhaseLine />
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
</style>
