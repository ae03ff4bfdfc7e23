<!-- One box for commands and for searching every conversation and capture. -->
<script lang="ts">
  import { api } from "../backend/api";
  import type { CaptureHits } from "../backend/types/CaptureHits";
  import type { SearchHit } from "../backend/types/SearchHit";
  import type { SearchHits } from "../backend/types/SearchHits";
  import ComboBox from "../controls/ComboBox.svelte";
  import OptionList from "../controls/OptionList.svelte";
  import { chat } from "../stores/chat.svelte";
  import { commands } from "../stores/commands.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { openChat, showFoundCapture } from "../stores/navigation";
  import { reporting } from "../stores/problem.svelte";
  import { startFromSetup } from "../stores/setups";
  import { coalesce } from "../timing/coalesce";

  interface Row {
    title: string;
    aside: string;
    snippet?: SearchHit["snippet"];
    pick: () => unknown;
    /** The palette stays open. */
    stays?: boolean;
  }

  let query = $state("");
  let pages = 1;
  let inChats: SearchHits = $state.raw({ hits: [], is_cut: false });
  let searched = $state("");
  let inCaptures: CaptureHits & { text: string } = $state.raw({ hits: [], is_cut: false, has_more: false, text: "" });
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
    ...(chat.header?.setups ?? [])
      .map(({ id, name }) => ({ title: `New chat with ${name}`, aside: "Set-up", pick: () => startFromSetup(id) }))
      .filter(({ title }) => matchesQuery(title)),
    ...inChats.hits.map(({ conversation, title, message, snippet }) => ({
      title,
      aside: message === null ? "Chat" : "Message",
      snippet: message === null ? undefined : snippet,
      pick: () => openChat(conversation, message),
    })),
    ...moreRow(inChats, "chats"),
    ...inCaptures.hits.map(({ capture, name, exchange }) => ({
      title: name,
      aside: exchange?.source ?? "Capture",
      snippet: exchange?.snippet,
      pick: () => showFoundCapture(capture, exchange?.id),
    })),
    ...moreRow(inCaptures, "captures"),
  ]);
  const isSearching = $derived(searched !== query || inCaptures.text !== query || inCaptures.has_more);

  const search = coalesce(() =>
    reporting(async () => {
      const text = query;
      inChats = await api.search({ text, pages });
      searched = text;
    }),
  );

  /** Rust indexes captures a little with each search, so this asks until all are done or the box is closed. */
  const searchCaptures = coalesce(() =>
    reporting(async () => {
      const text = query;
      inCaptures = { ...(await api.searchCaptures({ text, pages })), text };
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
    searchPages(1);
  }

  function searchPages(count: number): void {
    pages = count;
    search();
    searchCaptures();
  }

  function moreRow({ hits, is_cut }: SearchHits | CaptureHits, where: string): Row[] {
    const title = `Show more hits in ${where}`;
    return is_cut ? [{ title, aside: `${hits.length} shown`, stays: true, pick: () => searchPages(pages * 2) }] : [];
  }

  function pick(row: Row | undefined): void {
    if (!row) return;
    if (row.stays) return void row.pick();
    dialog.close("palette");
    // The dialog gives the focus back first.
    setTimeout(row.pick);
  }
</script>

<ComboBox
  label="Search chats, captures and commands"
  placeholder="Search chats and captures, or type a command"
  list="palette"
  count={rows.length}
  bind:text={() => query, type}
  bind:active
  pick={(at) => pick(rows[at])}
/>
{#if rows.length > 0}
  <div class="column results">
    <OptionList id="palette" label="Results" {rows} {active} {pick}>
      {#snippet children({ title, aside, snippet, stays })}
        <span class="column grow">
          <span class="row">
            <span class={["clip grow", { accent: stays }]}>{title}</span><span class="label clip aside">{aside}</span>
          </span>
          {#if snippet}<span class="clip small dim">{snippet[0]}<mark>{snippet[1]}</mark>{snippet[2]}</span>{/if}
        </span>
      {/snippet}
    </OptionList>
  </div>
  {#if inCaptures.has_more}
    <p class="small dim more" role="status">Searching older captures…</p>
  {:else if inChats.is_cut || inCaptures.is_cut}
    <p class="small dim more" role="status">These are the newest hits. Add a word, or ask for more below them.</p>
  {/if}
{:else}
  <p class="empty" role="status">{isSearching ? "Searching…" : "No chat or capture has all of those words."}</p>
{/if}

<style>
  .results {
    max-height: 440px;
    padding: 2px 4px;
  }

  .aside {
    flex: none;
    max-width: 45%;
  }

  .more {
    padding: 0 16px 10px;
  }

  mark {
    border-radius: 2px;
    background: var(--live-mark);
    color: var(--text);
  }
</style>
