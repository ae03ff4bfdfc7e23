<script lang="ts">
  import Settings from "@lucide/svelte/icons/settings";

  import { chat } from "../chat/chat.svelte";
  import Logo from "../controls/Logo.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { settingsDialog } from "../settings/settingsDialog.svelte";
</script>

<nav class="column" aria-label="Conversations">
  <header class="row">
    <Logo size={18} />
    <b class="clip">Blockstop</b>
    <button class="button end" title="New chat (Ctrl+N)" onclick={() => chat.openBlank()}>New</button>
  </header>
  <h2 class="label">Chats</h2>
  <div class="list grow">
    {#if chat.head && !chat.head.title}
      <p class="item row" aria-current="true">New chat</p>
    {/if}
    {#each chat.conversations as [id, title] (id)}
      <button class="item row" aria-current={id === chat.head?.id} {title} onclick={() => chat.open(id)}>
        <span class="clip grow">{title}</span>
        {#if chat.busy.includes(id)}<span class="row" role="img" aria-label="running">
            <ToneIcon tone="live" />
          </span>{/if}
      </button>
    {/each}
  </div>
  <button class="item row dim" onclick={() => (settingsDialog.open = true)}><Settings size={14} /> Settings</button>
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

  h2 {
    margin: 10px 8px 4px;
  }

  .list {
    min-height: 0;
    overflow-y: auto;
  }

  .item {
    width: 100%;
    margin: 1px 0;
    padding: 6px 8px;
    border-radius: var(--radius);
  }

  .item:hover,
  .item[aria-current="true"] {
    background: var(--raised);
  }

  .item[aria-current="true"] {
    font-weight: 500;
  }
</style>
