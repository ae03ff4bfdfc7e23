<script lang="ts">
  import type { EventFilter } from "../backend/types/EventFilter";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import Menu from "../controls/Menu.svelte";
  import { keepDraft } from "../stores/formDrafts.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { timelinePlayer } from "../stores/timelinePlayer.svelte";
  import Pane from "./Pane.svelte";

  const { view }: { view: ExchangeView } = $props();
  const exchange = $derived(view.id);
  const typed = keepDraft("event filter", { text: "" });
  /** Blocks and types differ from one exchange to the next. */
  let picked: Omit<EventFilter, "text"> = $derived.by(() => (void exchange, { block: null, kind: null }));
  const filter: EventFilter = $derived({ ...picked, text: typed.text });

  const blocks = $derived([{ block: null, label: "All blocks" }, ...(timelinePlayer.timeline?.lanes ?? [])]);
  /** The one that is selected, if it had arrived; else, in the past, the one that just has. */
  const event = $derived.by(() => {
    const selected = inspector.highlight?.events?.[0] ?? null;
    if (inspector.until === null || (selected !== null && selected < inspector.until)) return selected;
    return inspector.until > 0 ? inspector.until - 1 : null;
  });
</script>

<Pane
  title="Events"
  label="Event list"
  source={{ is: "events", exchange }}
  until={inspector.until}
  version={view.summary + view.streaming}
  tail={view.streaming || inspector.until !== null}
  mark={inspector.highlight?.events}
  markedCall={inspector.highlight?.block}
  filter={{ events: filter }}
  share={2}
  growing={view.streaming || inspector.until !== null}
  least={12}
  rows
  pick={(event) => inspector.select({ event })}
  enter={(event) => inspector.seekTo({ events: event + 1 })}
>
  {#snippet note(passing)}{passing || view.summary}{/snippet}
  {#snippet bar()}
    <input
      class="field mono compact"
      aria-label="Filter events"
      placeholder="Filter by text"
      spellcheck="false"
      bind:value={typed.text}
    />
    <Menu
      label="Block"
      choices={blocks.map(({ block, label }) => ({
        text: label,
        chosen: block === filter.block,
        pick: () => (picked = { ...picked, block }),
      }))}
    >
      {blocks.find(({ block }) => block === filter.block)?.label}
    </Menu>
    <Menu
      label="Type"
      choices={[null, ...view.kinds].map((kind) => ({
        text: kind ?? "All types",
        chosen: kind === filter.kind,
        pick: () => (picked = { ...picked, kind }),
      }))}
    >
      {filter.kind ?? "All types"}
    </Menu>
  {/snippet}
</Pane>
{#if event !== null}
  {#if view.is_binary}
    <Pane title="Frame {event}" label="Event frame" source={{ is: "frame", exchange, event }} share={1} />
  {/if}
  <Pane title="Event {event}" label="Event bytes" source={{ is: "bytes", exchange, event }} share={1} growing least={4}>
    {#snippet tools()}
      {#if inspector.until !== event + 1 && event < view.moment.events}
        <button class="link accent" onclick={() => inspector.seekTo({ events: event + 1 })}>Go to this moment</button>
      {/if}
    {/snippet}
  </Pane>
{/if}
