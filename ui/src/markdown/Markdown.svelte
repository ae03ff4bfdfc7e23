<script lang="ts">
  import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
  import Chapter from "./Chapter.svelte";
  import { CHAPTER_PAGES, Pages } from "./pages";

  /** A text of up to this many pages is drawn whole. Of a longer one only the end is, which is where a chat opens. */
  const SHORT_PAGES = 10;

  const { blocks }: { blocks: MarkdownBlock[] } = $props();
  const known = new Pages();
  const pages = $derived(known.of(blocks));
  const lazyPages = $derived(pages.length > SHORT_PAGES ? pages.length - 2 : 0);
</script>

<div class="markdown">
  {#each known.inChapters(pages) as chapter, at (at)}
    <Chapter pages={chapter} lazyPages={Math.min(lazyPages - at * CHAPTER_PAGES, CHAPTER_PAGES)} />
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
    :where(p, ul, ol, blockquote, hr, .code, .table, .footnote, h1, h2, h3, h4, h5, h6) {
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

    > :first-child > * > :first-child > * > :first-child,
    :is(li, blockquote, .footnote > div) > :first-child,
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

    blockquote.continued {
      padding-top: 10px;
    }

    sup {
      color: var(--dim);
      font-size: 0.75em;
      line-height: 0;
    }

    .footnote {
      display: grid;
      grid-template-columns: auto minmax(50%, 1fr);
      gap: 6px;
      font-size: var(--size-ui);
    }

    .footnote + .footnote {
      margin-top: 2px;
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
      border-spacing: 0;
      font-size: var(--size-ui);
      overflow-wrap: normal;
    }

    table.fixed {
      width: 100%;
      table-layout: fixed;
      overflow-wrap: anywhere;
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
