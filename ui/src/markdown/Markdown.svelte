<script lang="ts">
  import type { Token } from "marked";

  import { Blocks } from "./blocks";
  import Page from "./Page.svelte";

  const { text, open, added }: { text: string; open: boolean; added?: string[] } = $props();
  const blocks = new Blocks();

  /** Text too strange for the lexer is still shown. */
  const tokens = $derived.by(() => {
    try {
      return blocks.read(text, open, added);
    } catch {
      return [{ type: "code", raw: text, text }];
    }
  });

  /** Pages that keep their identity, so that an update costs the same however long the text is. */
  const PAGE_CHARACTERS = 4000;
  let before: Token[][] = [];
  const pages = $derived.by(() => {
    const fresh: Token[][] = [];
    let filled = Infinity;
    for (const token of tokens) {
      if (filled >= PAGE_CHARACTERS) {
        fresh.push([]);
        filled = 0;
      }
      fresh.at(-1)?.push(token);
      filled += token.raw.length;
    }
    before = fresh.map((page, at) => {
      const known = before[at];
      return known?.length === page.length && known.every((token, at) => token === page[at]) ? known : page;
    });
    return before;
  });

  /** How many pages may give up their layout. Once the text has ended they get it back, one in each frame. */
  let resting = $state(0);
  $effect(() => {
    if (open) return void (resting = pages.length - 2);
    if (resting <= 0) return;
    const frame = requestAnimationFrame(() => resting--);
    return () => cancelAnimationFrame(frame);
  });
</script>

<div class="markdown">
  {#each pages as page, at (at)}
    <Page tokens={page} resting={at < resting} />
  {/each}
</div>

<style>
  .markdown {
    cursor: text;
  }

  .markdown:empty {
    display: none;
  }

  .markdown :global {
    :is(p, ul, ol, blockquote, hr, .code, .table, h1, h2, h3, h4, h5, h6) {
      margin: 10px 0 0;
    }

    :is(h1, h2, h3, h4, h5, h6) {
      margin-top: 18px;
      font-size: 1em;
      font-weight: 600;
    }

    h1 {
      font-size: 1.3em;
    }

    h2 {
      font-size: 1.14em;
    }

    > :first-child > * > :first-child,
    :is(li, blockquote) > :first-child,
    .continued {
      margin-top: 0;
    }

    :is(ul, ol) {
      padding-left: 22px;
    }

    li,
    li > :is(ul, ol) {
      margin-top: 2px;
    }

    li::marker {
      color: var(--dim);
    }

    blockquote {
      padding-left: 12px;
      border-left: 2px solid var(--ghost);
    }

    hr {
      border: 0;
      border-top: 1px solid var(--line);
    }

    code {
      padding: 1px 4px;
      border-radius: 4px;
      background: var(--raised);
      font: 0.88em var(--mono);
      font-variant-ligatures: none;
    }

    .table {
      overflow-x: auto;
    }

    table {
      border-collapse: collapse;
      font-size: var(--size-ui);
      overflow-wrap: normal;
    }

    :is(th, td) {
      padding: 5px 16px 5px 0;
      border-bottom: 1px solid var(--line);
      text-align: left;
    }

    th {
      font-weight: 600;
    }
  }
</style>
