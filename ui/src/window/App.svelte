<script lang="ts">
  import { api } from "../backend/api";
  import ChatPane from "../chat/ChatPane.svelte";
  import { dropRepeat } from "../controls/once";
  import { captures } from "../stores/captures.svelte";
  import { chat } from "../stores/chat.svelte";
  import { commands } from "../stores/commands.svelte";
  import { demoPlayer } from "../stores/demoPlayer.svelte";
  import { refreshCaptures } from "../stores/navigation";
  import { panes } from "../stores/panes.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { screen } from "../stores/screen.svelte";
  import { trash } from "../stores/trash.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import { lazy } from "./lazyParts.svelte";
  import Sidebar from "./Sidebar.svelte";
  import Splitter from "./Splitter.svelte";
  import StatusBar from "./StatusBar.svelte";
  import UndoOffers from "./UndoOffers.svelte";

  const { parts } = $derived(lazy);
  /** Tells a browser's tabs apart. */
  const subject = $derived(demoPlayer.view?.info.title ?? captures.current?.name ?? chat.header?.title);

  /** The command line may have added to the store meanwhile. */
  function refresh(): void {
    if (chat.header) void reporting(() => api.refresh({}));
  }

  /** A busy tap changes its capture hundreds of times a second. */
  const loadCaptures = coalesce(async () => {
    await Promise.all([refreshCaptures(), reporting(() => trash.load())]);
    await pause(100);
  });
  $effect(() => {
    if (chat.capturesRevision !== null) loadCaptures();
  });

  // Rust answers nothing while its data folder cannot be used, which may be put right after the start.
  $effect(() => {
    if (chat.header && commands.list.length === 0) void reporting(() => commands.load());
  });

  $effect(() => {
    if (chat.phase.is !== "elsewhere") return;
    const timer = setInterval(refresh, 1000);
    return () => clearInterval(timer);
  });
</script>

<svelte:head><title>{subject ? `${subject} · Blockstop` : "Blockstop"}</title></svelte:head>

<svelte:window
  onclickcapture={dropRepeat}
  onkeydowncapture={dropRepeat}
  onkeydown={(event) => commands.runShortcut(event)}
  onfocus={refresh}
/>

{#if panes.layout}
  {const { sidebar, inspector, sidebar_folded } = $derived(panes.layout)}
  {const folded = $derived((panes.isFolded("inspector") && !screen.isDemo) || captures.isComparing)}
  <div class="window">
    {#if !sidebar_folded && !screen.isPresenting}
      <div class="side sidebar" style:width="{sidebar * 100}%"><Sidebar /><Splitter pane="sidebar" /></div>
    {/if}
    <div class="column grow">
      <div class="panes grow">
        <main class="column apart">
          {#if screen.isChat}
            <ChatPane {parts} />
          {:else if parts && demoPlayer.view}
            <parts.DemoPane view={demoPlayer.view} />
          {:else if parts}
            <!-- Unlike a key block, this leaves a pane its capture while it is on its way out. -->
            {#each captures.current ? [captures.current] : [] as capture (capture.id)}
              <parts.CapturePane {capture} />
            {/each}
          {/if}
        </main>
        <div
          class="side inspector"
          style:width={screen.isPresenting ? "max(55%, 564px)" : `${inspector * 100}vw`}
          hidden={folded}
        >
          <Splitter pane="inspector" />{#if parts}<parts.Inspector {folded} />{/if}
        </div>
      </div>
      {#if demoPlayer.view && parts}<parts.DemoControls view={demoPlayer.view} />{/if}
    </div>
  </div>
{/if}

<StatusBar />
<UndoOffers />
<lazy.Dialogs />

<style>
  .window {
    height: 100%;
    display: flex;
  }

  /* A browser's window can be made narrower than the panes. */
  @media (width < 880px) {
    .window {
      overflow-x: auto;
    }
  }

  .panes {
    min-height: 0;
    display: flex;
  }

  .window > .column {
    flex-basis: 700px;
    flex-shrink: 0;
  }

  /* WebKit paints the whole of a stretched flex item again after any layout inside it, so these have heights. */
  .window > *,
  .panes > *,
  .side > :global(.column) {
    height: 100%;
  }

  .side {
    position: relative;
  }

  .sidebar {
    min-width: 176px;
  }

  .inspector {
    border-left: 1px solid var(--line);
    background: var(--pane);
    min-width: 370px;
  }

  main {
    flex: 1 0 330px;
    /* Keeps a line of text at a readable length, and centred. */
    --margin: max(clamp(16px, 2.2vw, 32px), calc((100% - 760px) / 2));
  }
</style>
