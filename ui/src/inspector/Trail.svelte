<!-- A call's way from its first fragment to the result that went back. -->
<script lang="ts">
  import { api } from "../backend/api";
  import type { AttemptId } from "../backend/types/AttemptId";
  import type { Lead } from "../backend/types/Lead";
  import type { TrailStep } from "../backend/types/TrailStep";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { chat } from "../chat/chat.svelte";
  import { reporting } from "../backend/problem.svelte";
  import { focus } from "./focus.svelte";

  const { attempt, block }: { attempt: AttemptId; block: number } = $props();
  let steps: TrailStep[] = $state.raw([]);

  $effect(() => {
    void [chat.head, chat.capturesRevision];
    void reporting(async () => (steps = await api.trail(attempt, block)));
  });

  function follow(lead: Lead): void {
    if ("request" in lead) return focus.showRequest(...lead.request);
    void focus.select({ event: lead.event });
    focus.show(attempt, "events", block);
  }
</script>

<ol class="small" aria-label="Trail">
  {#each steps as { tone, title, detail, leads_to }, at (at)}
    <li>
      <svelte:element
        this={leads_to ? "button" : "div"}
        class="row"
        role={leads_to ? undefined : "none"}
        onclick={() => leads_to && follow(leads_to)}
      >
        <ToneIcon {tone} />
        <span class={["title", { accent: leads_to }]}>{title}</span>
        <span class="dim clip" title={detail}>{detail}</span>
      </svelte:element>
    </li>
  {/each}
</ol>

<style>
  ol {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  .row {
    max-width: 100%;
    padding: 1px 0;
  }

  .title {
    flex: none;
    min-width: 96px;
  }
</style>
