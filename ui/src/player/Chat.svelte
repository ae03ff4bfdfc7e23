<!-- The requests that have begun, as a chat. It follows the position. -->
<script lang="ts">
  import { untrack } from "svelte";

  import ChatRequest from "./ChatRequest.svelte";
  import type { Playback } from "./playback.svelte";

  const { playback, inspect }: { playback: Playback; inspect: (request: number, block: number | null) => void } =
    $props();

  /** `scrollIntoView` would also scroll a page that embeds the player. */
  function follow(scroller: HTMLElement): () => void {
    void playback.position;
    const reveal = (): void => {
      const request = scroller.querySelector<HTMLElement>(`[data-request="${playback.timed}"]`);
      const isLatest = !request || playback.timed === playback.current;
      const foot = isLatest ? scroller.scrollHeight : request.offsetTop + request.offsetHeight + 16;
      scroller.scrollTop = foot - scroller.clientHeight;
    };
    // It reports once at the start, after the frame's layout, and again when the pane changes its size.
    const observer = new ResizeObserver(() => untrack(reveal));
    observer.observe(scroller);
    return () => observer.disconnect();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
<div class="scroller" role="region" aria-label="Messages" tabindex="0" {@attach follow}>
  {#each playback.requests as request, at (at)}
    <ChatRequest {request} {at} {playback} inspect={(block) => inspect(at, block)} />
  {/each}
</div>

<style>
  .scroller {
    position: relative;
    padding: 4px max(var(--gutter), calc((100% - 720px) / 2)) 20px;
    overflow: hidden auto;
    overflow-anchor: none;
    contain: strict;
    font-size: var(--size-chat);
    line-height: 1.6;
    overflow-wrap: anywhere;
  }
</style>
