<!-- A call in a chat: one line, with whatever belongs under it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Status } from "../backend/types/Status";
  import ToneIcon from "../controls/ToneIcon.svelte";

  interface Props {
    name: string;
    glimpse: string;
    status: Status;
    result?: Status;
    /** Its status changes with every fragment. */
    counts: boolean;
    /** It is the one in the inspector. */
    shown: boolean;
    asks?: boolean;
    inspect: () => void;
    patch?: Snippet;
    children?: Snippet;
  }
  const { name, glimpse, status, result, counts, shown, asks = false, inspect, patch, children }: Props = $props();
</script>

<section class={["card", { shown, asks, failed: result?.tone === "bad" }]} aria-label="Call {name}">
  <button class="row summary" title="Inspect this call" onclick={inspect}>
    <ToneIcon tone={status.tone} />
    <b class="mono clip name">{name}</b>
    <span class="mono dim clip grow">{glimpse}</span>
    <span class={["status small", status.tone === "good" ? "dim" : `tone-${status.tone}`, { ticker: counts }]}>
      {status.text}
    </span>
  </button>
  {#if patch}<div class="patch">{@render patch()}</div>{/if}
  {#if result}<p class="mono result tone-{result.tone}">{result.text}</p>{/if}
  {@render children?.()}
</section>

<style>
  .card {
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .failed {
    border-color: var(--bad-line);
    background: var(--bad-tint);
  }

  .shown {
    border-color: var(--accent);
  }

  .asks {
    border-color: var(--caret);
  }

  .summary {
    width: 100%;
    height: 36px;
    padding: 0 12px 0 10px;
    border-radius: inherit;
  }

  .name {
    flex: 0 1 auto;
  }

  .status {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  .ticker {
    width: 13em;
    white-space: nowrap;
  }

  .result {
    display: -webkit-box;
    margin: -5px 12px 8px 31px;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
    cursor: text;
  }

  .patch + .result {
    margin-top: 7px;
  }

  .patch:has(+ .result) {
    border-bottom: 1px solid var(--line);
    border-radius: 0;
  }

  .patch {
    padding: 6px 2px 6px 6px;
    border-top: 1px solid var(--line);
    border-radius: 0 0 var(--radius-card) var(--radius-card);
    background: var(--bg);
  }
</style>
