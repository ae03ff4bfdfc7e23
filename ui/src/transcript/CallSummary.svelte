<!-- A call in a chat: one line, with whatever belongs under it. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Status } from "../backend/types/Status";
  import type { Choice } from "../controls/choice";
  import { contextMenu } from "../controls/contextMenu";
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
    menu?: () => Choice[];
    patch?: Snippet;
    children?: Snippet;
  }
  const {
    name,
    glimpse,
    status,
    result,
    counts,
    shown,
    asks = false,
    inspect,
    menu,
    patch,
    children,
  }: Props = $props();
</script>

<section
  class={["card", { shown, asks, failed: result?.tone === "bad" }]}
  aria-label="Call {name}"
  {@attach menu && contextMenu(menu)}
>
  <button class="row summary" title="Inspect this call" onclick={inspect}>
    <ToneIcon tone={status.tone} />
    <b class="mono clip name">{name}</b>
    <span class="mono dim clip glimpse">{glimpse}</span>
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
    flex-wrap: wrap;
    row-gap: 0;
    width: 100%;
    padding: 8px 12px 8px 10px;
    border-radius: inherit;
  }

  .name {
    max-width: calc(100% - 30px);
  }

  .glimpse {
    flex: 1 1 64px;
  }

  /* It goes below the name where both would not fit. */
  .status {
    flex: none;
    max-width: 100%;
    margin-left: auto;
    font-variant-numeric: tabular-nums;
  }

  .ticker {
    width: 12em;
    white-space: nowrap;
  }

  .result {
    display: -webkit-box;
    margin: -5px 12px 8px 31px;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
    white-space: pre-line;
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
