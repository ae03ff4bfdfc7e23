<script lang="ts">
  import { api } from "./backend/api";
  import { coalesce } from "./backend/coalesce";
  import { reporting } from "./backend/problem.svelte";
  import CapturePane from "./capture/CapturePane.svelte";
  import { captures } from "./capture/captures.svelte";
  import ImportDialog from "./capture/ImportDialog.svelte";
  import { chat } from "./chat/chat.svelte";
  import ChatPane from "./chat/ChatPane.svelte";
  import Inspector from "./inspector/Inspector.svelte";
  import ListenDialog from "./listen/ListenDialog.svelte";
  import SettingsDialog from "./settings/SettingsDialog.svelte";
  import { settingsDialog } from "./settings/settingsDialog.svelte";
  import Sidebar from "./sidebar/Sidebar.svelte";

  void chat.open();

  const SHORTCUTS: Record<string, () => unknown> = {
    n: () => chat.openBlank(),
    o: () => captures.ask(),
    ",": () => (settingsDialog.page = "connections"),
  };

  function shortcut(event: KeyboardEvent): void {
    const act = (event.ctrlKey || event.metaKey) && SHORTCUTS[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  }

  /** The command line may have added to the store meanwhile. */
  function refresh(): void {
    if (chat.head) void reporting(api.refresh);
  }

  /** A busy tap changes its capture hundreds of times a second. */
  const loadCaptures = coalesce(() => captures.load().then(() => new Promise((resolve) => setTimeout(resolve, 100))));
  $effect(() => {
    if (chat.capturesRevision !== null) loadCaptures();
  });

  $effect(() => {
    if (chat.phase.is !== "elsewhere") return;
    const timer = setInterval(refresh, 1000);
    return () => clearInterval(timer);
  });
</script>

<svelte:window onkeydown={shortcut} onfocus={refresh} />

<div class="window">
  <Sidebar />
  <main class="column">
    {#if captures.capture}
      {#key captures.capture.id}<CapturePane capture={captures.capture} />{/key}
    {:else}
      <ChatPane />
    {/if}
  </main>
  <Inspector />
</div>
<SettingsDialog />
<ImportDialog />
<ListenDialog />

<style>
  .window {
    height: 100%;
    display: grid;
    grid-template: minmax(0, 1fr) / clamp(176px, 15.6vw, 260px) minmax(0, 1fr) 43vw;
  }

  main {
    /* Keeps a line of text at a readable length, and centred. */
    --margin: max(clamp(16px, 2.2vw, 32px), calc((100% - 760px) / 2));
  }
</style>
