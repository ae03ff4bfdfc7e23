<script lang="ts">
  import Menu, { type Choice } from "../controls/Menu.svelte";
  import { settingsDialog } from "../settings/settingsDialog.svelte";
  import { chat } from "./chat.svelte";
  import Composer from "./Composer.svelte";
  import EmptyChat from "./EmptyChat.svelte";
  import Transcript from "./Transcript.svelte";

  const routes = $derived(chat.head?.routes ?? []);
  const choices: Choice[] = $derived([
    ...routes.map(({ route, label, chosen }) => ({ text: label, chosen, pick: () => chat.change({ route }) })),
    {
      text: routes.length > 1 ? "Edit connections…" : "Connect a model…",
      pick: () => (settingsDialog.page = "connections"),
    },
  ]);
</script>

<header class="bar">
  <h1 class="clip grow"><b>{chat.head?.title || "New chat"}</b></h1>
  {#if chat.head}
    <Menu label="Connection" {choices}>{routes.find(({ chosen }) => chosen)?.label}</Menu>
  {/if}
</header>
{#if chat.entries.length > 0}
  {#key chat.head?.id}<Transcript />{/key}
{:else}
  <EmptyChat />
{/if}
<Composer />

<style>
  h1 {
    min-width: 25%;
  }
</style>
