<!-- The chat's scrolling. It follows the stream until the user scrolls up, and otherwise holds one message in place,
  whatever is added above or below it. -->
<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import History from "@lucide/svelte/icons/history";
  import { untrack } from "svelte";

  import type { ScrollPosition } from "../backend/types/ScrollPosition";
  import { chat } from "../stores/chat.svelte";
  import { comparison } from "../stores/comparison.svelte";
  import type { ChatEntry } from "../stores/edits";
  import { finder } from "../stores/finder.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { readingPlace } from "../stores/readingPlace";
  import { timelinePlayer } from "../stores/timelinePlayer.svelte";
  import Entries from "../transcript/Entries.svelte";
  import Comparison from "./Comparison.svelte";
  import FindBar from "./FindBar.svelte";
  import PhaseLine from "./PhaseLine.svelte";
  import { ScrollIntent } from "./scrollIntent";

  /** More is fetched once an end is this near. */
  const NEAR = 800;
  const AT_END = 8;
  const STAND_IN = "[data-stand-in]";

  /** While the inspector shows an earlier moment, the chat ends there too. */
  const past = $derived(inspector.until === null ? null : inspector.view);
  const pastId = $derived(past?.id);
  const before = $derived.by(() => {
    if (pastId === undefined) return chat.entries;
    const at = chat.entries.findIndex(
      ({ exchange, item }) => exchange === pastId || (item.is === "notice" && item.exchange === pastId),
    );
    return at < 0 ? chat.entries : chat.entries.slice(0, at);
  });
  const entries = $derived(past ? [...before, ...(past.entries ?? [])] : chat.entries);

  /** Where the answer that is being compared starts and ends. */
  const compared = $derived.by(() => {
    const other = comparison.value;
    let start = other ? entries.findIndex(({ item }) => item.is === "user" && item.id === other.prompt) + 1 : 0;
    if (!other || start === 0) return null;
    while (isPastFailure(entries[start])) start++;
    const next = entries.findIndex(({ item }, at) => at >= start && ["user", "forgotten"].includes(item.is));
    return { other, start, end: next < 0 ? entries.length : next };
  });
  const endsCompared = $derived(compared?.end === entries.length);

  let scroller: HTMLElement | undefined = $state();
  let place: ScrollPosition | null = $state.raw(null);
  /** In a long reply, the parts above the view change their height as they are drawn, so one in view is held instead. */
  let heldPart: { part: Element; top: number } | null = null;
  let lastTop = 0;
  let lastHeight = 0;
  let hasMoreBelow = $state(false);
  const intent = new ScrollIntent();

  const top = (element: Element): number =>
    Math.round(element.getBoundingClientRect().top - (scroller?.getBoundingClientRect().top ?? 0));
  const first = (message: number): Element | null | undefined => scroller?.querySelector(`[data-message="${message}"]`);

  /** It may be of either answer's making, so it stays above the two. */
  function isPastFailure(entry: ChatEntry | undefined): boolean {
    return entry?.message === null && entry.item.is === "notice" && entry.item.actions.length === 0 && !entry.footer;
  }

  function hold(): void {
    if (!scroller) return;
    const held = place && first(place[0]);
    if (!place) scroller.scrollTop = scroller.scrollHeight;
    else if (held && heldPart?.part.isConnected) {
      if (top(heldPart.part) !== heldPart.top) scroller.scrollTop += top(heldPart.part) - heldPart.top;
      if (top(held) !== place[1]) readingPlace.set((place = [place[0], top(held)]));
    } else if (held && top(held) !== place[1]) scroller.scrollTop += top(held) - place[1];
    measure(scroller);
  }

  /** One that is drawn, if there is any. None where nothing is still to be drawn. */
  function partInView(view: HTMLElement): Element | undefined {
    const parts = view.querySelector(STAND_IN) ? [...view.querySelectorAll<HTMLElement>("[data-part]")] : [];
    const inView = parts.filter((part) => top(part) < view.clientHeight && top(part) + part.offsetHeight > 0);
    return inView.find((part) => !part.querySelector(STAND_IN)) ?? inView[0];
  }

  function measure({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    [lastTop, lastHeight] = [scrollTop, scrollHeight];
    hasMoreBelow = scrollHeight - scrollTop - clientHeight >= AT_END;
  }

  function scrolled({ isTrusted }: Event): void {
    if (!scroller) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    const below = scrollHeight - scrollTop - clientHeight;
    // Assistive tools leave no trace of their gesture, but no reflow moves the view so far without changing its height.
    const isLeap = scrollHeight === lastHeight && lastTop - scrollTop > clientHeight;
    if (!place && scrollTop < lastTop && isTrusted && !intent.isUsers && !isLeap) return hold();
    if (scrollTop !== lastTop) {
      const follows = !chat.header?.later && (below < AT_END || (!place && scrollTop >= lastTop));
      const shown = follows
        ? undefined
        : [...scroller.querySelectorAll<HTMLElement>("[data-message]")].findLast(
            (entry, at) => at === 0 || top(entry) <= 0,
          );
      const message = Number(shown?.dataset.message);
      const held = shown && first(message);
      place = held ? [message, top(held)] : null;
      readingPlace.set(place);
      const part = shown && partInView(scroller);
      heldPart = part ? { part, top: top(part) } : null;
    }
    measure(scroller);
    if (place && scrollTop < NEAR) chat.showEarlier();
    if (below < NEAR) chat.showLater();
  }

  function watch(element: HTMLElement): () => void {
    const observer = new ResizeObserver(hold);
    observer.observe(element);
    return () => observer.disconnect();
  }

  $effect(() => {
    place = pastId === undefined ? chat.scrollTarget.place : null;
    heldPart = null;
    untrack(hold);
  });
</script>

{#if finder.isOpen && scroller}<FindBar {scroller} />{/if}
<div class="frame column grow">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div
    class={["scroller grow apart", { compares: compared }]}
    role="region"
    aria-label="Messages"
    tabindex="0"
    bind:this={scroller}
    onscroll={scrolled}
    {@attach intent.watch}
    {@attach watch}
  >
    <div class="log" role="log" aria-label="Chat" aria-busy={chat.phase.is === "streaming"} {@attach watch}>
      {#if chat.header?.earlier}<button class="link small more" onclick={() => chat.showEarlier()}>
          Earlier messages
        </button>{/if}
      <Entries entries={compared ? entries.slice(0, compared.start) : entries} />
      {#if compared}
        <Comparison other={compared.other} current={entries.slice(compared.start, compared.end)}>
          {#if endsCompared && !past}<PhaseLine />{/if}
        </Comparison>
        <Entries entries={entries.slice(compared.end)} />
      {/if}
      {#if past}
        <p class="row small past" role="status">
          <History size={13} /> <span class="grow">The reply as it stood at {past.moment.label}</span>
          <button class="link accent" onclick={() => timelinePlayer.toNow()}>Back to now</button>
        </p>
      {:else if chat.header?.later}
        <button class="link small more" onclick={() => chat.showLater()}>Later messages</button>
      {:else if !endsCompared}
        <PhaseLine />
      {/if}
    </div>
  </div>
  {#if (place && hasMoreBelow) || chat.header?.later}
    <button
      class="button icon latest"
      aria-label="Go to the latest"
      title="Go to the latest"
      onclick={() => readingPlace.goToEnd()}
    >
      <ArrowDown size={14} />
    </button>
  {/if}
</div>

<style>
  .frame {
    position: relative;
  }

  .scroller {
    min-height: 0;
    overflow: hidden scroll;
    overflow-anchor: none;
  }

  /* A comparison is as wide as the chat, not as its column of text. */
  .compares {
    container-type: size;
  }

  .log {
    padding: 20px calc(var(--margin) - 10px) 24px var(--margin);
  }

  .log > :global(* + *) {
    margin-top: 12px;
  }

  .more {
    display: flex;
    margin-inline: auto;
  }

  .past {
    padding: 6px 10px;
    border-radius: var(--radius-card);
    background: var(--accent-tint);
  }

  .latest {
    position: absolute;
    bottom: 10px;
    left: calc(50% - 14px);
    border-radius: 14px;
  }
</style>
