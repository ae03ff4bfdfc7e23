<!-- Finds text in the open chat. Rust searches the whole branch, and this marks the matches that are on the page. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import Search from "@lucide/svelte/icons/search";
  import X from "@lucide/svelte/icons/x";
  import { onMount, untrack } from "svelte";

  import { api } from "../backend/api";
  import type { FindHit } from "../backend/types/FindHit";
  import { chat } from "../stores/chat.svelte";
  import { commands } from "../stores/commands.svelte";
  import { finder } from "../stores/finder.svelte";
  import { JUMP_OFFSET } from "../stores/navigation";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import { clearMarks, entryOf, firstInView, markMatches, reveal } from "./findMarks";

  /** A reply that streams changes the page in every frame. */
  const REMARK_MS = 150;

  const { scroller }: { scroller: HTMLElement } = $props();
  let field: HTMLInputElement | undefined = $state();
  let found: { text: string; hits: FindHit[] } = $state.raw({ text: "", hits: [] });
  /** Which match of which hit. */
  let current = $state.raw({ hit: 0, nth: 0 });
  /** The current match has yet to be scrolled to, since its message is on its way. */
  let isAwaited = false;
  let isMounted = true;

  const matchesIn = (hits: FindHit[]): number => hits.reduce((sum, { count }) => sum + count, 0);
  const total = $derived(matchesIn(found.hits));
  const number = $derived(matchesIn(found.hits.slice(0, current.hit)) + current.nth + 1);

  const search = coalesce(() =>
    reporting(async () => {
      const [id, text] = [screen.conversation, finder.text];
      const hits = id === null ? [] : await api.find({ id, text });
      if (!isMounted) return;
      const same = text === found.text ? hits.findIndex(({ key }) => key === found.hits[current.hit]?.key) : -1;
      const isNewText = text !== found.text;
      found = { text, hits };
      const inView = firstInView(scroller);
      const next = hits.findIndex(({ message }) => message >= inView);
      current = same >= 0 ? { ...current, hit: same } : { hit: next < 0 ? hits.length - 1 : next, nth: 0 };
      if (isNewText) goToCurrent();
      else mark();
    }),
  );

  function mark(): void {
    // Matches cannot be counted before all the text is there, which it will be within a few frames.
    if (!isMounted || scroller.querySelector("[data-stand-in]:empty")) return;
    const match = markMatches(scroller, found.text, found.hits, current);
    if (match && isAwaited) isAwaited = !reveal(scroller, match);
  }

  function goToCurrent(): void {
    const hit = found.hits[current.hit];
    isAwaited = hit !== undefined;
    if (hit && !entryOf(scroller, hit)) chat.watchAt([hit.message, JUMP_OFFSET]);
    mark();
  }

  function step(by: 1 | -1): void {
    const { hits } = found;
    const nth = current.nth + by;
    const hit = (current.hit + by + hits.length) % hits.length;
    if (hits.length === 0) return;
    if (nth >= 0 && nth < (hits[current.hit]?.count ?? 0)) current = { ...current, nth };
    else current = { hit, nth: by > 0 ? 0 : (hits[hit]?.count ?? 1) - 1 };
    goToCurrent();
  }

  function close(): void {
    finder.close();
    commands.run("compose");
  }

  function keydown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") close();
  }

  // The header changes whenever a message is saved or the branch is switched.
  $effect(() => {
    void [finder.text, chat.header];
    untrack(search);
  });

  $effect(() => {
    void finder.asked;
    field?.focus();
    field?.select();
  });

  onMount(() => {
    const observer = new MutationObserver(coalesce(() => pause(isAwaited ? 0 : REMARK_MS).then(mark)));
    observer.observe(scroller, { childList: true, subtree: true });
    return () => {
      isMounted = false;
      observer.disconnect();
      clearMarks(scroller);
    };
  });
</script>

<div class="row" role="search">
  <Search size={13} class="dim" />
  <input
    aria-label="Find in this chat"
    placeholder="Find in this chat"
    spellcheck="false"
    bind:this={field}
    bind:value={finder.text}
    onkeydown={keydown}
  />
  <span class="small dim count" role="status">
    {#if total > 0}{number} of {total}{:else if found.text.trim()}No match{/if}
  </span>
  <button
    class="link"
    aria-label="Previous match"
    title="Previous (Shift+Enter)"
    data-repeats
    disabled={total === 0}
    onclick={() => step(-1)}
  >
    <ChevronUp size={15} />
  </button>
  <button
    class="link"
    aria-label="Next match"
    title="Next (Enter)"
    data-repeats
    disabled={total === 0}
    onclick={() => step(1)}
  >
    <ChevronDown size={15} />
  </button>
  <button class="link" aria-label="Stop finding" title="Close (Escape)" onclick={close}><X size={15} /></button>
</div>

<style>
  div {
    flex: none;
    height: 36px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--pane);
  }

  input {
    flex: 1;
    min-width: 0;
    outline: none;
  }

  .count {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  :global {
    ::highlight(match) {
      background-color: var(--live-mark);
    }

    ::highlight(current-match) {
      background-color: var(--caret);
      color: black;
    }

    [data-holds-match] {
      border-radius: var(--radius-card);
      outline: 2px solid var(--caret);
    }
  }
</style>
