<!-- JSON as a tree that folds, searches, and copies a value or its path. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import Search from "@lucide/svelte/icons/search";
  import X from "@lucide/svelte/icons/x";
  import { type ComponentProps, untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Mark } from "../backend/types/Mark";
  import type { FoundValue } from "../backend/types/FoundValue";
  import CopyButton from "../controls/CopyButton.svelte";
  import { keepDraft } from "../stores/formDrafts.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { coalesce } from "../timing/coalesce";
  import Pane from "./Pane.svelte";

  interface Props extends ComponentProps<typeof Pane> {
    /** Without this, the tree keeps its mark to itself. */
    select?: (mark: Mark | null) => void;
    searchText?: string;
    /** The value to mark and scroll to, such as `messages[2]`. */
    markedPath?: string;
  }
  const {
    select,
    searchText = "",
    markedPath = "",
    mark: shared = null,
    note: idle,
    tools: ownTools,
    ...pane
  }: Props = $props();

  const identity = $derived(JSON.stringify(pane.source));
  let own: Mark | null = $derived.by(() => (void identity, null));
  let folded: number[] = $derived.by(() => (void identity, []));
  /** Null while the search is closed. A search that selects belongs to its call; any other goes on in the next text. */
  const typed = keepDraft(
    untrack(() => `search in ${select ? identity : pane.label}`),
    { query: null as string | null },
  );
  const { query } = $derived(typed);
  $effect(() => {
    if (searchText) typed.query = searchText;
  });
  let nth = $state(0);
  let found: FoundValue | null = $state.raw(null);
  let node: FoundValue | null = $state.raw(null);

  const mark = $derived(select ? shared : own);
  const until = $derived(pane.until ?? null);

  function set(next: Mark | null): void {
    if (select) select(next);
    else own = next;
  }

  async function pick(at: number): Promise<void> {
    const picked = await api.findValue({ source: pane.source, until, lookup: { at } });
    set(picked && String(picked.mark) !== String(mark) ? picked.mark : null);
  }

  const search = coalesce(() =>
    reporting(async () => {
      found = query ? await api.findValue({ source: pane.source, until, lookup: { find: [query, nth] } }) : null;
      if (found) folded = [];
      if (query) set(found?.mark ?? null);
    }),
  );
  $effect(() => {
    void [query, nth, identity];
    search();
  });

  const goToPath = coalesce(() =>
    reporting(async () => {
      const value = await api.findValue({ source: pane.source, until, lookup: { path: markedPath } });
      if (value) folded = [];
      set(value?.mark ?? null);
    }),
  );
  $effect(() => {
    void identity;
    if (!markedPath) return;
    // A search that was left open would move the mark away again.
    typed.query = null;
    goToPath();
  });

  const describe = coalesce(() =>
    reporting(
      async () => (node = mark && (await api.findValue({ source: pane.source, until, lookup: { at: mark[0] } }))),
    ),
  );
  $effect(() => {
    void mark;
    describe();
  });

  function setQuery(text: string): void {
    typed.query = text;
    nth = 0;
  }

  function keydown(event: KeyboardEvent): void {
    if (event.key === "Enter") nth += event.shiftKey ? -1 : 1;
    if (event.key === "Escape") typed.query = null;
  }
</script>

<Pane
  {...pane}
  {mark}
  filter={{ folded }}
  pick={(at) => reporting(() => pick(at))}
  fold={(at) => (folded = folded.includes(at) ? folded.filter((other) => other !== at) : [...folded, at])}
>
  {#snippet note(text)}
    {#if node && mark}<span class="mono path">{node.path || "the whole value"}</span>{:else}{@render idle?.(text)}{/if}
  {/snippet}
  {#snippet tools()}
    {#if node && mark}
      {const {
        path,
        mark: [at],
      } = $derived(node)}
      <CopyButton label="Copy the value" text={() => api.valueText({ source: pane.source, until, at })}>
        Value
      </CopyButton>
      <CopyButton label="Copy the path" text={() => path}>Path</CopyButton>
    {/if}
    {@render ownTools?.()}
    <button
      class="link"
      aria-label="Search: {pane.label}"
      title="Search"
      aria-expanded={query !== null}
      onclick={() => (typed.query = query === null ? "" : null)}
    >
      <Search size={13} />
    </button>
  {/snippet}
  {#snippet bar()}
    {#if query !== null}
      <input
        class="field mono compact"
        aria-label="Find in {pane.label}"
        placeholder="Find a key or a value"
        spellcheck="false"
        bind:value={() => query ?? "", setQuery}
        onkeydown={keydown}
        {@attach (input) => input.focus()}
      />
      <span class="label count" role="status">{found ? found.found.join(" of ") : query && "None"}</span>
      <button class="link" data-repeats aria-label="Previous match" onclick={() => nth--}>
        <ChevronUp size={14} />
      </button>
      <button class="link" data-repeats aria-label="Next match" onclick={() => nth++}><ChevronDown size={14} /></button>
      <button class="link" aria-label="Close the search" onclick={() => (typed.query = null)}><X size={14} /></button>
    {/if}
  {/snippet}
</Pane>

<style>
  .path {
    color: var(--accent);
    font-size: var(--size-label);
  }

  .count {
    flex: none;
  }
</style>
