<!-- The chat beside the inspector, or above it on a narrow screen, over the controls. -->
<script lang="ts">
  import { MediaQuery } from "svelte/reactivity";

  import type { PlayerData } from "../backend/types/PlayerData";
  import Logo from "../controls/Logo.svelte";
  import { problem } from "../stores/problem.svelte";
  import { gravestTone } from "../inspector/severity";
  import Calls from "./Calls.svelte";
  import Chat from "./Chat.svelte";
  import Controls from "./Controls.svelte";
  import Findings from "./Findings.svelte";
  import type { Playback } from "./playback.svelte";

  const { data, playback }: { data: PlayerData; playback: Playback } = $props();
  const narrow = new MediaQuery("(width < 640px)");
  const low = new MediaQuery("(height < 700px)");
  const MOST_LANES = 4;

  let chosen: "chat" | "calls" | "findings" | null = $state(null);
  const hasCalls = $derived(data.requests.some(({ calls }) => calls.length > 0));
  const findings = $derived(data.requests.flatMap((request) => request.findings));
  const tabs = $derived([
    ...(narrow.current ? (["chat"] as const) : []),
    ...(hasCalls ? (["calls"] as const) : []),
    "findings" as const,
  ]);
  const tab = $derived(tabs.find((tab) => tab === (chosen ?? "calls")) ?? tabs[0]);
  const request = $derived(data.requests[playback.timed]);
  const lanes = $derived(Math.max(1, ...data.requests.map(({ timeline }) => timeline.lanes.length)));

  const hasCaptions = $derived(data.requests.some(({ captions }) => captions.length > 0));
  const caption = $derived.by(() => {
    const moment = playback.momentOf(playback.timed);
    return (request?.captions.find(([to]) => to >= moment) ?? request?.captions.at(-1))?.[1];
  });

  function inspect(at: number, block: number | null): void {
    playback.inspect(at, block);
    chosen = "calls";
  }

  function goToFinding(at: number, nth: number): void {
    playback.goToFinding(at, nth);
    if (playback.blocks.length > 0) chosen = "calls";
  }
</script>

<main
  class={{ narrow: narrow.current }}
  data-tab={tab}
  style:--lanes="{Math.min(lanes, low.current ? 3 : MOST_LANES) * 18 + 16}px"
>
  <header class="bar">
    <h1 class="clip" title={data.title}><b>{data.title}</b></h1>
    {#if data.scripted}<span class="badge label" title="A script, not a model">Scripted</span>{/if}
    <span class="dim clip grow">{narrow.current ? "" : data.about}</span>
    <span class="row small dim maker" title="Recorded with Blockstop"><Logo size={16} /> Blockstop</span>
  </header>
  <Chat {playback} {inspect} />
  <nav class="row" aria-label="What to show">
    {#each tabs as name (name)}
      <button aria-pressed={tab === name} onclick={() => (chosen = name)}>
        {{ chat: "Chat", calls: "Calls", findings: "Findings" }[name]}
        {#if name === "findings" && findings.length > 0}
          <b class="tone-{gravestTone(findings)}">{findings.length}</b>
        {/if}
      </button>
    {/each}
    {#if tab === "calls"}<span class="label clip end">{data.requests[playback.inspected]?.label}</span>{/if}
  </nav>
  <aside class="column apart" aria-label="Inspector">
    {#if tab === "calls"}
      <Calls {playback} />
    {:else if tab === "findings"}
      <Findings {playback} goTo={goToFinding} />
    {/if}
  </aside>
  <div class="foot">
    {#if problem.message}
      <p class="alert row small" role="alert">
        <span class="grow">{problem.message}</span>
        <button class="link" onclick={() => (problem.message = null)}>Dismiss</button>
      </p>
    {/if}
    {#if hasCaptions}<p class="caption" aria-live="polite"><span>{caption}</span></p>{/if}
    {#if request}<Controls {playback} {request} {goToFinding} />{/if}
  </div>
</main>

<style>
  main {
    height: 100%;
    display: grid;
    grid-template:
      "bar bar" auto
      "chat tabs" auto
      "chat inspector" minmax(0, 1fr)
      "foot foot" auto / minmax(0, 1fr) minmax(0, 1fr);
    -webkit-text-size-adjust: 100%;
  }

  header {
    grid-area: bar;
    gap: 10px;
  }

  h1 {
    font-size: var(--size-chat);
  }

  .badge {
    flex: none;
    padding: 1px 8px;
    border-radius: 10px;
    background: var(--raised);
  }

  .maker {
    flex: none;
    gap: 5px;
    font-weight: 550;
  }

  main > :global(.scroller) {
    grid-area: chat;
  }

  nav {
    grid-area: tabs;
    gap: 18px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  nav,
  aside {
    border-left: 1px solid var(--line);
    background: var(--pane);
  }

  nav button {
    flex: none;
    height: 38px;
    color: var(--dim);
  }

  nav [aria-pressed="true"] {
    box-shadow: inset 0 -2px 0 var(--accent);
    color: var(--text);
  }

  aside {
    grid-area: inspector;
  }

  .foot {
    grid-area: foot;
    min-width: 0;
  }

  .alert {
    margin: 6px;
  }

  .caption {
    display: grid;
    height: 48px;
    padding: 2px var(--gutter);
    border-top: 1px solid var(--line);
    overflow: hidden auto;
    font-size: 15px;
    line-height: 1.35;
    text-align: center;
    overflow-wrap: anywhere;
  }

  .caption span {
    margin: auto;
  }

  .narrow {
    --gutter: 12px;
    --bar: 42px;
    grid-template:
      "bar" auto
      "chat" minmax(0, 1fr)
      "tabs" auto
      "inspector" minmax(0, 3fr)
      "foot" auto / minmax(0, 1fr);
  }

  .narrow[data-tab="chat"] {
    grid-template-rows: auto minmax(0, 1fr) auto 0 auto;
  }

  .narrow :is(nav, aside) {
    border-left: 0;
  }

  .narrow nav {
    border-top: 1px solid var(--line);
  }

  /* One row of chips leaves the height to the snapshot. */
  .narrow :global(.chips) {
    flex-wrap: nowrap;
    padding-top: 8px;
    overflow: auto hidden;
    scrollbar-width: none;
  }

  .narrow .caption {
    height: 58px;
    font-size: 12.5px;
  }
</style>
