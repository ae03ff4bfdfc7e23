<!-- Draws Markdown tokens as elements. HTML in them stays text, and an image is only ever a link. -->
<script lang="ts">
  import { decodeHTMLStrict } from "entities/decode";
  import type { MarkedToken, Token } from "marked";

  import OutsideLink from "../controls/OutsideLink.svelte";
  import Code from "./Code.svelte";
  import type { Part } from "./cut";
  import Maths from "./Maths.svelte";
  import type { MathsToken } from "./maths";

  const { tokens }: { tokens: Token[] } = $props();

  const WRAPPERS = { paragraph: "p", blockquote: "blockquote", strong: "strong", em: "em", del: "del" };
  const gapless = (part: Part): string | undefined => (part.continued ? "continued" : undefined);
</script>

{#snippet all(tokens: Token[])}
  {#each tokens as token, at (at)}{@render one(token as MarkedToken)}{/each}
{/snippet}

{#snippet one(token: MarkedToken | MathsToken)}
  {#if token.type === "text"}
    {#if token.tokens}{@render all(token.tokens)}{:else}{decodeHTMLStrict(token.text)}{/if}
  {:else if token.type === "paragraph" || token.type === "blockquote" || token.type === "strong" || token.type === "em" || token.type === "del"}
    <svelte:element this={WRAPPERS[token.type]} class={gapless(token)}>{@render all(token.tokens)}</svelte:element>
  {:else if token.type === "heading"}
    <svelte:element this={`h${token.depth}`}>{@render all(token.tokens)}</svelte:element>
  {:else if token.type === "codespan"}
    <code>{token.text}</code>
  {:else if token.type === "code"}
    <Code text={token.text} lang={token.lang} closed={/\n\s*(```|~~~)[`~]*\s*$/.test(token.raw.slice(-200))} />
  {:else if token.type === "maths"}
    <Maths {token} />
  {:else if token.type === "list"}
    <svelte:element
      this={token.ordered ? "ol" : "ul"}
      start={token.start === "" ? undefined : token.start}
      class={gapless(token)}
    >
      {#each token.items as item, at (at)}<li>{@render all(item.tokens)}</li>{/each}
    </svelte:element>
  {:else if token.type === "table"}
    <div class="table">
      <table>
        <tbody>
          {#each [token.header, ...token.rows] as cells, row (row)}
            <tr>
              {#each cells as cell, at (at)}
                <svelte:element this={row === 0 ? "th" : "td"} style:text-align={cell.align}>
                  {@render all(cell.tokens)}
                </svelte:element>
              {/each}
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {:else if token.type === "link" || token.type === "image"}
    <OutsideLink link={token.href}>
      {#if token.type === "image"}Image: {token.text || token.href}{:else}{@render all(token.tokens)}{/if}
    </OutsideLink>
  {:else if token.type === "html"}
    <svelte:element this={token.block ? "p" : "span"} style:white-space="pre-wrap">
      {token.text.trimEnd()}
    </svelte:element>
  {:else if token.type === "checkbox"}
    {token.checked ? "☑ " : "☐ "}
  {:else if token.type === "escape"}
    {token.text}
  {:else if token.type === "br"}
    <br />
  {:else if token.type === "hr"}
    <hr />
  {/if}
{/snippet}

{@render all(tokens)}
