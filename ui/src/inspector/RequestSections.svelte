<!-- A request's tools, system prompt, messages and settings. Those that are open share the height. -->
<script lang="ts" module>
  /** What the user has opened or closed stays so from one request to the next. */
  const chosen: Partial<Record<RequestSection, boolean>> = $state({});
</script>

<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { RequestOutline } from "../backend/types/RequestOutline";
  import type { RequestPlace } from "../backend/types/RequestPlace";
  import type { RequestSection } from "../backend/types/RequestSection";
  import CopyButton from "../controls/CopyButton.svelte";
  import Lines from "../lines/Lines.svelte";

  interface Props {
    exchange: ExchangeId;
    outline: RequestOutline;
    /** Its section opens, and it is marked. */
    target: RequestPlace | null;
  }
  const { exchange, outline, target }: Props = $props();

  /** The headings that are turned the other way from how they start. */
  const toggled: Record<RequestSection, number[]> = $state({ tools: [], system: [], messages: [], settings: [] });
  let selected: RequestPlace | null = $derived(target);
  let revealed: RequestSection | null = $derived(target?.section ?? null);

  $effect(() => {
    if (target) untrack(() => (toggled[target.section] = []));
  });

  function toggle(section: RequestSection, at: number): void {
    const others = toggled[section].filter((other) => other !== at);
    toggled[section] = others.length < toggled[section].length ? others : [...others, at];
  }

  function choose(section: RequestSection, open: boolean): void {
    chosen[section] = open;
    if (revealed === section) revealed = null;
  }
</script>

<div class="column grow sections">
  {#each outline.sections as { section, title, count, size, share, changes, summary, ...is } (section)}
    {const source = $derived({ is: "sent", exchange, section } as const)}
    {const isUsuallyOpen = $derived(section === "messages" || (is.is_rewritten && section !== "settings"))}
    {const open = $derived(!is.is_empty && (revealed === section || (chosen[section] ?? isUsuallyOpen)))}
    {const firstChange = $derived(is.is_rewritten ? outline.changes.find((place) => place.section === section) : null)}
    {const at = $derived(selected?.section === section ? selected.at : null)}
    <div class="row head">
      <h3 class="grow">
        <button class="row" aria-expanded={open} disabled={is.is_empty} onclick={() => choose(section, !open)}>
          <ChevronRight size={13} style={open ? "rotate: 90deg" : ""} />
          <b>{title}{count === null ? "" : ` · ${count.toLocaleString("en")}`}</b>
          {#if summary === null}
            <span class="track grow">
              {#if share > 0}<span style:width="{share * 100}%"></span>{/if}
            </span>
          {:else}
            <span class={["clip dim small grow", { mono: section === "settings" }]}>{summary}</span>
          {/if}
          <span class={["clip small changes", is.is_rewritten ? "tone-live" : "dim"]} title={changes}>{changes}</span>
          <span class="dim small size">{size}</span>
        </button>
      </h3>
      <span class={["row", { unseen: is.is_empty }]}>
        <CopyButton label="Copy: {title}" text={() => api.sourceText({ source, until: null })} />
      </span>
    </div>
    {#if open}
      <Lines
        {source}
        label="{title} of the request"
        rows
        share={1}
        start={firstChange?.at ?? (section === "messages" ? "end" : null)}
        version={outline}
        mark={at === null ? null : [at, at + 1]}
        filter={{ folded: toggled[section] }}
        pick={(at) => (selected = { section, at })}
        fold={(at) => toggle(section, at)}
      />
    {/if}
  {/each}
</div>

<style>
  .sections {
    padding: 0 2px 0 var(--gutter);
    overflow-y: auto;
  }

  .head {
    flex: none;
    margin-right: 14px;
    border-top: 1px solid var(--line);
  }

  .sections > :global(.lines) {
    margin-bottom: 8px;
  }

  h3 {
    min-width: 0;
  }

  button {
    width: 100%;
    height: 36px;
  }

  button:disabled {
    opacity: 1;
  }

  .unseen,
  button:disabled > :global(svg) {
    visibility: hidden;
  }

  b {
    flex: none;
    min-width: 116px;
  }

  .track {
    flex: 0 1 36%;
    margin-right: auto;
  }

  .track span {
    display: block;
    min-width: 3px;
    height: 6px;
    border-radius: 3px;
    background: color-mix(in srgb, var(--accent) 55%, transparent);
  }

  .changes {
    flex: none;
    max-width: 48%;
  }

  .size {
    flex: none;
    min-width: 56px;
    text-align: right;
    font-variant-numeric: tabular-nums;
  }
</style>
