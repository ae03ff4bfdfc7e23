<script lang="ts">
  import Cable from "@lucide/svelte/icons/cable";
  import FileDown from "@lucide/svelte/icons/file-down";
  import Pin from "@lucide/svelte/icons/pin";
  import Presentation from "@lucide/svelte/icons/presentation";
  import Search from "@lucide/svelte/icons/search";
  import Settings from "@lucide/svelte/icons/settings";

  import { contextMenu } from "../controls/contextMenu";
  import Logo from "../controls/Logo.svelte";
  import PaneButton from "../controls/PaneButton.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { captures } from "../stores/captures.svelte";
  import { chat } from "../stores/chat.svelte";
  import { commands } from "../stores/commands.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { openBlankChat, openChat, showChat } from "../stores/navigation";
  import { screen } from "../stores/screen.svelte";
  import CaptureList from "./CaptureList.svelte";
  import { chatMenu } from "./sidebarMenus";
</script>

<nav class="column" aria-label="Conversations">
  <header class="row">
    <Logo size={18} />
    <b class="clip">Blockstop</b>
    <button class="button end" title="New chat ({commands.shortcut('new')})" onclick={() => openBlankChat()}>
      New
    </button>
  </header>
  <div class="row search">
    <button class="field row dim" title="Search and commands" onclick={() => commands.run("palette")}>
      <Search size={13} /><span class="grow">Search</span><span class="label">{commands.shortcut("palette")}</span>
    </button>
    <PaneButton pane="sidebar" />
  </div>
  <h2 class="label heading">Chats</h2>
  <div class="list">
    {#if chat.header && !chat.header.title}
      <button class="list-item row" aria-current={screen.isChat} onclick={() => showChat()}>New chat</button>
    {/if}
    {#each chat.conversations as { id, title, pinned } (id)}
      <button
        class="list-item row"
        aria-current={id === chat.header?.id && screen.isChat}
        {title}
        onclick={() => openChat(id)}
        {@attach contextMenu(() => chatMenu(id, title, pinned))}
      >
        <span class="clip grow">{title}</span>
        {#if pinned}<Pin size={11} class="dim" role="img" aria-label="pinned" />{/if}
        {#if chat.asking.includes(id)}<span class="row" role="img" aria-label="waiting for you" title="Waiting for you">
            <ToneIcon tone="asking" />
          </span>{:else if chat.busy.includes(id)}<span class="row" role="img" aria-label="running">
            <ToneIcon tone="live" />
          </span>{/if}
      </button>
    {/each}
    {#if chat.conversations.length >= chat.listed}<button class="list-item dim small" onclick={() => chat.listMore()}>
        Show more
      </button>{/if}
  </div>
  {#if captures.list.length > 0}
    <h2 class="label heading">Captures</h2>
    <div class="list captures"><CaptureList /></div>
  {/if}
  <div class="grow"></div>
  {#each captures.listeners.filter(({ capture }) => capture === null) as { port } (port)}
    <button class="list-item row" onclick={() => dialog.open({ is: "serve", replay: { port } })}>
      <ToneIcon tone="live" /> Serving on :{port}
    </button>
  {/each}
  <button class="list-item row dim" title="Play or present a demo" onclick={() => commands.run("demos")}>
    <Presentation size={14} /> Demos
  </button>
  <button class="list-item row dim" title="Watch another program's requests" onclick={() => commands.run("tap")}>
    <Cable size={14} /> Tap
  </button>
  <button
    class="list-item row dim"
    title="Import saved responses or a conversation ({commands.shortcut('import')})"
    onclick={() => commands.run("import")}
  >
    <FileDown size={14} /> Import
  </button>
  <button class="list-item row dim" onclick={() => commands.run("settings")}>
    <Settings size={14} /> Settings
  </button>
</nav>

<style>
  nav {
    padding: 0 10px 10px;
    border-right: 1px solid var(--line);
    background: var(--pane);
  }

  header {
    flex: none;
    height: var(--bar);
    padding: 0 0 0 6px;
    gap: 7px;
  }

  .list {
    min-height: 0;
    overflow-y: auto;
  }

  .search {
    flex: none;
    padding-right: 4px;
  }

  .field {
    padding-inline: 8px;
  }

  .heading {
    margin: 14px 8px 4px;
  }

  .captures {
    flex: none;
    max-height: 35%;
    margin-bottom: 10px;
  }

  .list-item[aria-current="true"] {
    font-weight: 500;
  }
</style>
