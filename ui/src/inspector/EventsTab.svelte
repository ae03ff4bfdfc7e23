<script lang="ts">
  import type { AttemptView } from "../backend/types/AttemptView";
  import type { EventFilter } from "../backend/types/EventFilter";
  import Menu from "../controls/Menu.svelte";
  import { player } from "../timeline/player.svelte";
  import { focus } from "./focus.svelte";
  import Pane from "./Pane.svelte";

  const { view }: { view: AttemptView } = $props();
  const attempt = $derived(view.id);
  let filter: EventFilter = $derived.by(() => (void attempt, { block: null, kind: null, text: "" }));

  const blocks = $derived([{ block: null, label: "All blocks" }, ...(player.timeline?.lanes ?? [])]);
  /** The one that is selected, if it had arrived; else, in the past, the one that just has. */
  const event = $derived.by(() => {
    const picked = focus.link?.events?.[0] ?? null;
    if (focus.until === null || (picked !== null && picked < focus.until)) return picked;
    return focus.until > 0 ? focus.until - 1 : null;
  });
</script>

<Pane
  title="Events"
  label="Event list"
  source={{ is: "events", attempt }}
  until={focus.until}
  version={view.summary + view.streaming}
  tail={view.streaming || focus.until !== null}
  mark={focus.link?.events}
  shape={{ filter }}
  rows
  pick={(event) => focus.select({ event })}
  enter={(event) => focus.travel({ events: event + 1 })}
>
  {#snippet note(passing)}{passing || view.summary}{/snippet}
  {#snippet bar()}
    <input
      class="field mono compact"
      aria-label="Filter events"
      placeholder="Filter by text"
      spellcheck="false"
      bind:value={() => filter.text, (text) => (filter = { ...filter, text })}
    />
    <Menu
      label="Block"
      choices={blocks.map(({ block, label }) => ({
        text: label,
        chosen: block === filter.block,
        pick: () => (filter = { ...filter, block }),
      }))}
    >
      {blocks.find(({ block }) => block === filter.block)?.label}
    </Menu>
    <Menu
      label="Type"
      choices={[null, ...view.kinds].map((kind) => ({
        text: kind ?? "All types",
        chosen: kind === filter.kind,
        pick: () => (filter = { ...filter, kind }),
      }))}
    >
      {filter.kind ?? "All types"}
    </Menu>
  {/snippet}
</Pane>
{#if event !== null}
  {#if view.is_binary}
    <Pane title="Frame {event}" label="Event frame" source={{ is: "frame", attempt, event }} most={7} />
  {/if}
  <Pane
    title="Event {event}, as it arrived"
    label="Event bytes"
    source={{ is: "bytes", attempt, event }}
    most={view.is_binary ? 5 : 8}
    least={4}
  >
    {#snippet tools()}
      {#if focus.until !== event + 1 && event < view.moment.events}
        <button class="link accent" onclick={() => focus.travel({ events: event + 1 })}>Go to this moment</button>
      {/if}
    {/snippet}
  </Pane>
{/if}
