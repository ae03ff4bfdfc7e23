<script lang="ts">
  import { api } from "./backend/api";
  import { reporting } from "./backend/problem.svelte";
  import { chat } from "./chat/chat.svelte";
  import ChatPane from "./chat/ChatPane.svelte";
  import Inspector from "./inspector/Inspector.svelte";
  import SettingsDialog from "./settings/SettingsDialog.svelte";
  import { settingsDialog } from "./settings/settingsDialog.svelte";
  import Sidebar from "./sidebar/Sidebar.svelte";

  void chat.open();

  function shortcut(event: KeyboardEvent): void {
    if (!(event.ctrlKey || event.metaKey) || !["n", ","].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "n") void chat.openBlank();
    else settingsDialog.open = true;
  }

  /** The command line may have added to the store meanwhile. */
  function refresh(): void {
    if (chat.head) void reporting(api.refresh);
  }

  $effect(() => {
    if (chat.phase.is !== "elsewhere") return;
    const timer = setInterval(refresh, 1000);
    return () => clearInterval(timer);
  });
</script>

<svelte:window onkeydown={shortcut} onfocus={refresh} />

<div class="window">
  <Sidebar />
  <ChatPane />
  <Inspector />
</div>
<SettingsDialog />

<style>
  .window {
    height: 100%;
    display: grid;
    grid-template: minmax(0, 1fr) / clamp(160px, 15.6vw, 260px) minmax(0, 1fr) 43vw;
  }
</style>
