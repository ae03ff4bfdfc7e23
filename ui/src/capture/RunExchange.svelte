<!-- One exchange of a run: the prompt that its request added, and its reply. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import type { RunFinding } from "../backend/types/RunFinding";
  import type { RunItem } from "../backend/types/RunItem";
  import { contextMenu } from "../controls/contextMenu";
  import { recordingMenu } from "../listen/recordingMenu";
  import { captures } from "../stores/captures.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { screen } from "../stores/screen.svelte";
  import Entries from "../transcript/Entries.svelte";

  const { item }: { item: Extract<RunItem, { is: "exchange" }> } = $props();
  const { id, prompt, reply } = $derived(item);
  /** A longer prompt is shown in part until it is clicked. */
  const isLong = (text: string): boolean => text.length > 400 || text.split("\n", 9).length > 8;
  let unfolded = $state(false);

  function inspect(): void {
    const hasCalls = reply?.entries.some((entry) => entry.item.is === "call");
    inspector.show(id, inspector.tab === "calls" && !hasCalls ? "request" : inspector.tab);
  }

  function showFinding({ about_request, block }: RunFinding): void {
    if (block !== null) inspector.show(id, "calls", block);
    else inspector.show(id, about_request ? "request" : "findings");
  }
</script>

{#if prompt?.context}
  <button class="link small context" title="Show the request" onclick={() => inspector.show(id, "request")}>
    <ChevronRight size={13} />
    {prompt.context}
  </button>
{/if}
{#each prompt?.texts ?? [] as text, at (at)}
  <div class="prompt">
    <p class={{ clamped: isLong(text) && !unfolded }}>{text}</p>
    {#if isLong(text)}
      <button class="link small" aria-expanded={unfolded} onclick={() => (unfolded = !unfolded)}>
        {unfolded ? "Show less" : "Show more"}
      </button>
    {/if}
  </div>
{/each}
{#if reply}
  <button
    class="row label divider"
    aria-current={id === captures.selected}
    title={reply.figures}
    onclick={inspect}
    {@attach contextMenu(() => recordingMenu(id))}
  >
    <span class="clip name">{reply.name}</span>
    <i></i>
    <span class={["figures", { "tone-live": reply.streaming }]}>
      {reply.streaming ? "streaming" : reply.figures}
    </span>
  </button>
  {#if reply.entries.length > 0}<Entries entries={reply.entries} />{/if}
  {#if reply.is_cut_short}
    <button
      class="link small accent context"
      onclick={() => screen.changeCapture({ view: "table", selected: id, follows: false })}
    >
      Show the whole reply
    </button>
  {/if}
  {#each reply.findings as finding, at (at)}
    <button class="small finding" title="Inspect this finding" onclick={() => showFinding(finding)}>
      <TriangleAlert size={13} class="tone-{finding.tone}" />
      <span><b class="mono tone-{finding.tone}">{finding.code}</b> {finding.message}</span>
    </button>
  {/each}
{/if}

<style>
  .context {
    justify-self: start;
    max-width: 100%;
  }

  .prompt {
    justify-self: end;
    max-width: 88%;
    margin-top: 4px;
    padding: 9px 14px;
    border-radius: var(--radius-large);
    background: var(--raised);
    font-size: var(--size-chat);
    line-height: 1.6;
  }

  .prompt p {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    cursor: text;
  }

  .clamped {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 5;
    line-clamp: 5;
  }

  .divider {
    flex-wrap: wrap;
    row-gap: 0;
    margin: 0 -6px;
    padding: 3px 6px;
    border-radius: var(--radius);
    font-weight: 400;
    font-variant-numeric: tabular-nums;
  }

  .divider:hover {
    background: var(--raised);
  }

  .divider[aria-current="true"] {
    background: var(--accent-tint);
    color: var(--text);
  }

  .name {
    flex: none;
    max-width: 100%;
    font-weight: 500;
  }

  i {
    flex: 1;
    border-top: 1px solid var(--line);
  }

  .finding {
    display: grid;
    grid-template-columns: 13px minmax(0, 1fr);
    gap: 8px;
    padding: 2px 0 2px 11px;
    border-radius: var(--radius);
    color: var(--dim);
    overflow-wrap: anywhere;
  }

  .finding :global(svg) {
    margin-top: 3px;
  }

  .finding:hover {
    color: var(--text);
  }
</style>
