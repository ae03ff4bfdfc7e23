<script lang="ts">
  import type { AttemptView } from "../backend/types/AttemptView";
  import { focus } from "./focus.svelte";
  import Pane from "./Pane.svelte";

  const { view }: { view: AttemptView } = $props();
</script>

<Pane
  title="Events"
  label="Event list"
  source={{ is: "events", attempt: view.id }}
  version={view.summary + view.streaming}
  tail={view.streaming}
  selected={focus.event}
  select={(event) => {
    focus.show(view.id, "events");
    focus.event = event;
  }}
>
  {#snippet note()}{view.summary}{/snippet}
</Pane>
{#if focus.event !== null}
  <Pane
    title="Event {focus.event}, as it arrived"
    label="Event bytes"
    source={{ is: "event", attempt: view.id, event: focus.event }}
    most={12}
  />
{/if}
