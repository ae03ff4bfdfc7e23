<script lang="ts">
  import Repeat from "@lucide/svelte/icons/repeat";
  import Unplug from "@lucide/svelte/icons/unplug";
  import { Tabs } from "bits-ui";
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { ExchangeId } from "../backend/types/ExchangeId";
  import type { ExchangeView } from "../backend/types/ExchangeView";
  import type { InspectResponse } from "../backend/types/InspectResponse";
  import Menu, { type Choice } from "../controls/Menu.svelte";
  import Spending from "../controls/Spending.svelte";
  import FaultPopover from "../listen/FaultPopover.svelte";
  import { recordingMenu } from "../listen/recordingMenu";
  import { captures } from "../stores/captures.svelte";
  import { chat } from "../stores/chat.svelte";
  import { steer } from "../stores/chatActions";
  import { demoPlayer } from "../stores/demoPlayer.svelte";
  import { inspector, type Tab } from "../stores/inspector.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { resendInspected } from "../stores/resend.svelte";
  import { screen } from "../stores/screen.svelte";
  import Timeline from "../timeline/Timeline.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import CallsTab from "./CallsTab.svelte";
  import EventsTab from "./EventsTab.svelte";
  import FindingList from "./FindingList.svelte";
  import HistoryTab from "./HistoryTab.svelte";
  import { prepareInspect } from "./pendingInspect";
  import RequestTab from "./RequestTab.svelte";
  import { gravestTone } from "./severity";

  const TABS: Record<Tab, string> = {
    calls: "Calls",
    events: "Events",
    request: "Request",
    history: "History",
    findings: "Findings",
  };

  const { folded }: { folded: boolean } = $props();

  /** Below this width, the header's buttons lose their words and the menu of requests goes to the footer. */
  const ROOMY = 610;
  let width = $state(ROOMY);
  const isNarrow = $derived(width < ROOMY);
  const isInChat = $derived(!screen.isCapture && !screen.isDemo);

  const exchanges = $derived(chat.header?.exchanges ?? []);
  const numberOf = (exchange?: ExchangeId | null): number | undefined =>
    exchanges.find(({ id }) => id === exchange)?.number;
  /** That of the view on show, until the next has come. */
  const number = $derived(numberOf(inspector.view?.id) ?? numberOf(inspector.exchange));
  const choices: Choice[] = $derived([
    { text: "Follow the latest", chosen: !inspector.picked, pick: () => inspector.follow() },
    ...exchanges.toReversed().map(({ id, summary, tone }) => ({
      text: summary,
      tone,
      chosen: id === inspector.picked?.exchange,
      pick: () => (inspector.tab === "calls" ? inspector.showCalls(id) : inspector.show(id, inspector.tab)),
    })),
  ]);
  /** A pane that is on its way out may still ask for its view, so it gets the last one there was. */
  const last: { view: ExchangeView | null } = { view: null };
  const view = $derived((last.view = inspector.view ?? last.view));
  const findings = $derived(inspector.view?.findings ?? []);
  const opened = $derived(chat.header?.id);
  /** Changes whenever the exchange on show may have. */
  const streaming = $derived(inspector.view?.streaming === true);
  const version = $derived(
    demoPlayer.view?.moment ?? (inspector.exchange === chat.live || streaming ? chat.revision : chat.header),
  );
  /** A capture has no history of ours, and a demo has no requests. */
  const hiddenTab = $derived(screen.isDemo ? "request" : screen.isCapture && "history");

  /** While only prose arrives, the Calls tab has nothing new but its timeline, which can wait this long. */
  const PROSE_MS = 250;
  const isProse = (): boolean =>
    inspector.tab === "calls" &&
    chat.live !== null &&
    chat.phase.is === "streaming" &&
    chat.entries.at(-1)?.item.is !== "call" &&
    !inspector.view?.calls.some(({ open }) => open);
  const isWatched = $derived(!folded || screen.isCapture);
  /** What the view on show was brought for, if it came with a patch. */
  let prefetchedFor = "";
  const wanted = (): string => JSON.stringify([inspector.exchange, inspector.seek, chat.revision]);

  const fetchView = coalesce(async () => {
    if (prefetchedFor === wanted() && isWatched) return;
    prefetchedFor = "";
    // A view that is no longer kept up would also hold the chat at its moment.
    if (inspector.exchange === null || !isWatched) return void (inspector.view = null);
    const { request, show } = prepareInspect(inspector.exchange, inspector.seek);
    const shown = await reporting(async () => show(await api.inspect({ request })));
    if (!shown && inspector.view?.id !== request.exchange) inspector.view = null;
    if (isProse() && inspector.seek === "now") await pause(PROSE_MS);
  });

  $effect(() => {
    void [inspector.exchange, inspector.seek, version, isWatched];
    fetchView();
  });

  chat.pendingInspect = () => {
    const { exchange, seek } = inspector;
    if (!isWatched || !streaming || screen.isDemo || exchange === null || seek !== "now" || isProse()) return null;
    const { request, show } = prepareInspect(exchange, seek);
    const showIfCurrent = (response: InspectResponse): void => {
      if (exchange !== inspector.exchange || inspector.seek !== "now") return;
      show(response);
      prefetchedFor = wanted();
    };
    return { request, show: showIfCurrent };
  };

  $effect(() => {
    void [opened, chat.turnsStarted, screen.isCapture, screen.isDemo];
    // Picking a call in a run selects its exchange too, and must outlast that.
    if (untrack(() => inspector.picked?.exchange) !== captures.selected) inspector.follow();
    if (untrack(() => inspector.tab) === hiddenTab) inspector.tab = "calls";
  });
</script>

{#snippet requests()}
  {#if isInChat && number}<Menu label="Which request to inspect" {choices}>Request {number}</Menu>{/if}
{/snippet}

<aside class={["column apart", { narrow: isNarrow }]} aria-label="Inspector" bind:clientWidth={width}>
  <Tabs.Root class="column grow" bind:value={() => inspector.tab, (tab) => inspector.switchTab(tab as Tab)}>
    <header class="bar">
      <Tabs.List class="tabs">
        {#each Object.entries(TABS).filter(([tab]) => tab !== hiddenTab) as [value, name] (value)}
          <Tabs.Trigger {value}>
            {name}
            {#if value === "findings" && findings.length > 0}
              <b class="tone-{gravestTone(findings)}">{findings.length}</b>
            {/if}
          </Tabs.Trigger>
        {/each}
      </Tabs.List>
      <div class="row end controls">
        {#if isInChat}
          {#if !isNarrow}{@render requests()}{/if}
          <button
            class="button"
            aria-label="Cut connection"
            title="Cut the connection, as a network fault would"
            disabled={chat.phase.is !== "streaming"}
            onclick={() => steer("cut")}
          >
            <Unplug size={13} /><span class="words">Cut</span>
          </button>
          <FaultPopover armed={captures.armed} />
        {/if}
        {#if screen.isCapture && inspector.exchange !== null && !captures.current?.is_resend}
          <button
            class="button"
            aria-label="Resend"
            title="Send this request again, to see how often it breaks"
            onclick={resendInspected}
          >
            <Repeat size={13} />Resend
          </button>
        {/if}
        {#if inspector.exchange !== null && !screen.isDemo}<Menu
            label="Reproduce"
            choices={recordingMenu(inspector.exchange)}
          />{/if}
      </div>
    </header>
    <div class="column grow tab" role="tabpanel" aria-label={TABS[inspector.tab]}>
      {#if folded}<!-- Nothing is drawn, or asked for. -->{:else if inspector.tab === "history" && chat.header}
        <HistoryTab header={chat.header} />
      {:else if !inspector.view || !view}
        <p class="empty">
          {screen.isCapture || screen.isDemo ? "" : "Send a message."} Each tool call's input will grow here, fragment by
          fragment, as it arrives.
        </p>
      {:else if inspector.tab === "calls"}
        <CallsTab {view} />
      {:else if inspector.tab === "events"}
        <EventsTab {view} />
      {:else if inspector.tab === "request"}
        <RequestTab {view} />
      {:else if findings.length > 0}
        <div class="findings"><FindingList {view} /></div>
      {:else}
        <p class="empty">
          {view.streaming
            ? "Nothing odd so far."
            : `No findings: this ${view.is_reply_known ? "stream is healthy" : "request breaks no known rule"}.`}
        </p>
      {/if}
    </div>
    {#if !folded && !screen.isPresenting && inspector.view && view && inspector.tab !== "history" && inspector.tab !== "request"}<Timeline
        {view}
        version={streaming ? view : version}
      />{/if}
    {#if !folded && !screen.isDemo && inspector.view && inspector.tab !== "history"}
      <footer class="row apart">
        {#if isNarrow}{@render requests()}{/if}
        {#if inspector.view.spending}<Spending spending={inspector.view.spending} />{/if}
      </footer>
    {/if}
  </Tabs.Root>
</aside>

<style>
  aside {
    container-type: inline-size;
  }

  footer {
    flex: none;
    justify-content: end;
    height: 26px;
    padding: 0 var(--gutter);
    border-top: 1px solid var(--line);
  }

  .tab {
    overflow: hidden auto;
  }

  .findings {
    padding: var(--gutter);
    overflow-y: auto;
  }

  .controls:not(:has(*)) {
    display: none;
  }

  .controls {
    height: calc(var(--bar) - 1px);
    gap: 6px;
  }

  aside :global(.tabs) {
    flex: none;
    display: flex;
    gap: 14px;
    height: calc(var(--bar) - 1px);
  }

  aside :global(.tabs button) {
    color: var(--dim);
    white-space: nowrap;
  }

  aside :global(.tabs button:is(:hover, [data-state="active"])) {
    color: var(--text);
  }

  aside :global(.tabs [data-state="active"]) {
    box-shadow: inset 0 -2px 0 var(--accent);
  }

  footer :global(.button.menu-button) {
    flex: none;
    height: 22px;
    margin: 0 auto 0 -6px;
    padding-left: 6px;
    border-color: transparent;
    background: none;
  }

  .narrow footer {
    contain: none;
    flex-wrap: wrap;
    row-gap: 0;
    height: auto;
    min-height: 26px;
  }

  .narrow header {
    padding-right: 8px;
    gap: 4px;
  }

  .narrow :global(.tabs) {
    gap: clamp(7px, 14cqw - 45px, 14px);
  }

  .narrow .controls {
    gap: 0;
  }

  .narrow .controls :global(.button) {
    padding: 0 5px;
    border-color: transparent;
    background: none;
  }

  .narrow :is(.controls, footer) :global(.button:hover:enabled) {
    background: var(--raised);
  }

  .narrow .controls :global(.words) {
    display: none;
  }
</style>
