<!-- A demo's chat, always labelled as a replay. -->
<script lang="ts">
  import type { DemoView } from "../backend/types/DemoView";
  import Logo from "../controls/Logo.svelte";
  import Spending from "../controls/Spending.svelte";
  import { demoPlayer } from "../stores/demoPlayer.svelte";
  import Entries from "../transcript/Entries.svelte";

  const { view }: { view: DemoView } = $props();
  const { title, about, scripted } = $derived(view.info);

  function follow(log: HTMLElement): () => void {
    const observer = new ResizeObserver(() => log.parentElement?.scrollTo(0, log.scrollHeight));
    observer.observe(log);
    return () => observer.disconnect();
  }
</script>

<header class="bar">
  <span class="replay label">{scripted ? "Replay · scripted" : "Replay"}</span>
  <h1 class="clip grow"><b>{title}</b></h1>
</header>

{#if view.exchange === null}
  <section class="column">
    <Logo size={40} />
    <h2>{title}</h2>
    <p class="dim">{about}</p>
    <p class="small dim">
      {scripted ? "A script, not a model." : "A recording."} Nothing is sent, and no tool runs.
    </p>
  </section>
{:else}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div class="scroller grow" role="region" aria-label="Messages" tabindex="0">
    <div class="log" role="log" aria-label="Replay" {@attach follow}><Entries entries={demoPlayer.entries} /></div>
  </div>
  {#if view.spending}<div class="row tokens"><Spending spending={view.spending} /></div>{/if}
{/if}

<style>
  .replay {
    flex: none;
    padding: 2px 8px;
    border-radius: 10px;
    background: var(--live-tint);
    box-shadow: inset 0 0 0 1px var(--live-mark);
    color: var(--live);
  }

  .tokens {
    flex: none;
    justify-content: end;
    padding: 4px var(--margin) 8px;
  }

  .tokens :global(.label) {
    font-size: var(--size-ui);
  }

  .tokens :global(.clip) {
    white-space: normal;
    text-align: right;
  }

  section {
    max-width: 420px;
    margin: auto;
    padding: var(--gutter);
    align-items: center;
    gap: 8px;
    text-align: center;
    overflow-wrap: anywhere;
  }

  h2 {
    margin-top: 6px;
    font-size: 22px;
    font-weight: 600;
    letter-spacing: -0.01em;
  }

  .scroller {
    min-height: 0;
    overflow: hidden scroll;
  }

  .log {
    padding: 20px calc(var(--margin) - 10px) 24px var(--margin);
  }
</style>
