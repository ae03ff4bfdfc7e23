<script lang="ts">
  import type { Choice } from "../controls/Menu.svelte";
  import PaneButton from "../controls/PaneButton.svelte";
  import Title from "../controls/Title.svelte";
  import { chat } from "../stores/chat.svelte";
  import { commands } from "../stores/commands.svelte";
  import { rename } from "../stores/conversationActions";
  import { panes } from "../stores/panes.svelte";
  import Composer from "./Composer.svelte";
  import EmptyChat from "./EmptyChat.svelte";

  const { parts }: { parts: typeof import("./parts") | null } = $props();
  const choices: Choice[] = $derived(
    commands.list
      .filter(({ menu, key }) => menu === "Chat" && key === null)
      .map(({ id, label }) => ({
        text: id === "pin" ? (chat.header?.pinned ? "Unpin" : "Pin") : label,
        pick: () => setTimeout(() => commands.run(id)),
      })),
  );
</script>

<header class="bar">
  {#if panes.isFolded("sidebar")}<PaneButton pane="sidebar" />{/if}
  <Title title={chat.header?.title ?? ""} untitled="New chat" grow {rename} />
  {#if chat.header && parts}{#key chat.header.id}<parts.ModelPopover header={chat.header} />{/key}{/if}
  {#if chat.entries.length > 0 && parts}<parts.Menu label="This chat" {choices} />{/if}
  <PaneButton pane="inspector" />
</header>
{#if chat.entries.length === 0}
  <EmptyChat />
{:else if parts}
  {#key chat.header?.id}<parts.Transcript />{/key}
{:else}
  <div class="grow"></div>
{/if}
<Composer {parts} />
