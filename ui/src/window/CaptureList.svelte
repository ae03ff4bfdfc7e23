<!-- The sidebar's captures. -->
<script lang="ts">
  import { contextMenu } from "../controls/contextMenu";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { captures } from "../stores/captures.svelte";
  import { showCapture } from "../stores/navigation";
  import { fullDate, shortDate } from "./dates";
  import { listedCaptureMenu } from "./sidebarMenus";

  const MINUTE = 60_000;
  let now = $state(Date.now());

  $effect(() => {
    const timer = setInterval(() => (now = Date.now()), MINUTE);
    return () => clearInterval(timer);
  });

  const counted = (count: number): string => `${count.toLocaleString("en")} ${count === 1 ? "request" : "requests"}`;
</script>

{#each captures.list as capture (capture.id)}
  {const { id, name, created_at, requests, broken, running, is_resend } = $derived(capture)}
  <button
    class="list-item row"
    aria-current={id === captures.current?.id}
    title={[name, fullDate(created_at), counted(requests) + (broken > 0 ? `, ${broken} broken` : "")].join("\n")}
    onclick={() => showCapture(id)}
    {@attach contextMenu(() => listedCaptureMenu(capture))}
  >
    <span class="clip grow">{name}</span>
    {#if running}<span class="row" role="img" aria-label="recording"><ToneIcon tone="live" /></span>{/if}
    {#if is_resend}
      <span class="dim small">{requests}</span>
    {:else if broken > 0}
      <span class="tone-bad small">✕{broken}</span>
    {:else}
      <span class="dim small">{running ? requests : shortDate(created_at, Math.max(now, created_at))}</span>
    {/if}
  </button>
{/each}

<style>
  .small {
    flex: none;
  }

  [aria-current="true"] {
    font-weight: 500;
  }
</style>
