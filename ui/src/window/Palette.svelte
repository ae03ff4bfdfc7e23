<!-- One box for commands and for searching every conversation and capture. -->
<script lang="ts">
  import { api } from "../backend/api";
  import type { CaptureHits } from "../backend/types/CaptureHits";
  import type { SearchHit } from "../backend/types/SearchHit";
  import { commands } from "../stores/commands.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { openChat, showFoundCapture } from "../stores/navigation";
  import { reporting } from "../stores/problem.svelte";
  import { coalesce } from "../timing/coalesce";

  interface Row {
    title: string;
    aside: string;
    snippet?: SearchHit["snippet"];
    pick: () => unknown;
  }

  let query = $state("");
  let hits: SearchHit[] = $state.raw([]);
  let searched = $state("");
  let inCaptures: CaptureHits & { text: string } = $state.raw({ hits: [], has_more: false, text: "" });
  let active = $state(0);

  const matching = $derived(
    commands.list.filter(({ id, label }) => id !== "palette" && commands.isAvailable(id) && matchesQuery(label)),
  );
  const rows: Row[] = $derived([
    ...matching.map(({ id, label }) => ({
      title: label,
      aside: commands.shortcut(id),
      pick: () => commands.run(id),
    })),
    ...hits.map(({ conversation, title, message, snippet }) => ({
      title,
      aside: message === null ? "Chat" : "Message",
      snippet: message === null ? undefined : snippet,
      pick: () => openChat(conversation, message),
    })),
    ...inCaptures.hits.map(({ capture, name, exchange }) => ({
      title: name,
      aside: exchange?.source ?? "Capture",
      snippet: exchange?.snippet,
      pick: () => showFoundCapture(capture, exchange?.id),
    })),
  ]);
  const isSearching = $derived(searched !== query || inCaptures.text !== query || inCaptures.has_more);

  const search = coalesce(() =>
    reporting(async () => {
      const text = query;
      hits = await api.search({ text });
      searched = text;
    }),
  );

  /** Rust indexes captures a little with each search, so this asks until all are done or the box is closed. */
  const searchCaptures = coalesce(() =>
    reporting(async () => {
      const text = query;
      inCaptures = { ...(await api.searchCaptures({ text })), text };
      if (inCaptures.has_more && dialog.get("palette")) searchCaptures();
    }),
  );

  /** Each word of the query starts one of the label's. */
  function matchesQuery(label: string): boolean {
    const labelWords = label.toLowerCase().split(" ");
    const queryWords = query.toLowerCase().split(" ");
    return queryWords.every((word) => labelWords.some((own) => own.startsWith(word)));
  }

  function type(text: string): void {
    query = text;
    active = 0;
    search();
    searchCaptures();
  }

  function pick(row: Row | undefined): void {
    if (!row) return;
    dialog.close("palette");
    // The dialog gives the focus back first.
    setTimeout(row.pick);
  }

  function keydown(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing || event.keyCode === 229) return;
    if (by || event.key === "Enter") event.preventDefault();
    if (by) active = (active + by + rows.length) % (rows.length || 1);
    if (event.key === "Enter") pick(rows[active]);
  }

  $effect(() => document.getElementById(`palette-${active}`)?.scrollIntoView({ block: "nearest" }));
</script>

<input
  role="combobox"
  aria-label="Search chats, captures and commands"
  aria-controls="palette"
  aria-expanded={rows.length > 0}
  aria-activedescendant={rows.length > 0 ? `palette-${active}` : undefined}
  placeholder="Search chats and captures, or type a command"
  spellcheck="false"
  bind:value={() => query, type}
  onkeydown={keydown}
  {@attach (input) => input.focus()}
/>
{#if rows.length > 0}
  <div id="palette" role="listbox" aria-label="Results" tabindex="0">
    {#each rows as row, at (at)}
      <button
        id="palette-{at}"
        class="list-item"
        role="option"
        tabindex="-1"
        aria-selected={at === active}
        onclick={() => pick(row)}
      >
        <span class="row">
          <span class="clip grow">{row.title}</span><span class="label clip aside">{row.aside}</span>
        </span>
        {#if row.snippet}<span class="clip small dim snippet">
            {row.snippet[0]}<mark>{row.snippet[1]}</mark>{row.snippet[2]}
          </span>{/if}
      </button>
    {/each}
  </div>
  {#if inCaptures.has_more}<p class="small dim more" role="status">Searching older captures…</p>{/if}
{:else}
  <p class="empty" role="status">{isSearching ? "Searching…" : "No chat or capture has all of those words."}</p>
{/if}

<style>
  input {
    flex: none;
    padding: 14px 16px;
    border-bottom: 1px solid var(--line);
    font-size: var(--size-chat);
    outline: none;
  }

  #palette {
    max-height: 440px;
    padding: 6px 8px;
    overflow-y: auto;
  }

  [aria-selected="true"] {
    background: var(--accent-tint);
  }

  .aside {
    flex: none;
    max-width: 45%;
  }

  .more {
    padding: 0 16px 10px;
  }

  .snippet {
    display: block;
  }

  mark {
    border-radius: 2px;
    background: var(--live-mark);
    color: var(--text);
  }
</style>
