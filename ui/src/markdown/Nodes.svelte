<!-- Draws what Rust has read out of a reply's Markdown. -->
<script lang="ts">
  import type { MarkdownNode } from "../backend/types/MarkdownNode";
  import OutsideLink from "../controls/OutsideLink.svelte";
  import Code from "./Code.svelte";
  import Maths from "./Maths.svelte";
  import type { DrawnBlock } from "./pages";
  import { columnWidths, isTable } from "./tables";

  const { blocks }: { blocks: DrawnBlock[] } = $props();
</script>

{#snippet all(nodes: MarkdownNode[])}
  {#each nodes as node, at (at)}{@render one(node)}{/each}
{/snippet}

{#snippet one(node: MarkdownNode, classes?: string)}
  {#if typeof node === "string"}
    {node}
  {:else if node.is === "element"}
    <svelte:element this={node.tag} class={classes}>{@render all(node.children)}</svelte:element>
  {:else if node.is === "break"}
    <br />
  {:else if node.is === "code"}
    <Code text={node.text} lang={node.language} closed={node.closed} />
  {:else if node.is === "maths"}
    <Maths formula={node} />
  {:else if node.is === "list"}
    <svelte:element this={node.start === null ? "ul" : "ol"} start={node.start} class={classes}>
      {#each node.items as item, at (at)}<li>{@render all(item)}</li>{/each}
    </svelte:element>
  {:else if node.is === "table"}
    {@render table([node])}
  {:else if node.is === "link"}
    <OutsideLink link={node.url}>{@render all(node.children)}</OutsideLink>
  {:else if node.is === "html"}
    <p style:white-space="pre-wrap">{node.text}</p>
  {:else if node.is === "footnote"}
    <div class="footnote">
      <span class="dim">{node.label}</span>
      <div>{@render all(node.children)}</div>
    </div>
  {:else}
    <hr />
  {/if}
{/snippet}

{#snippet table(parts: MarkdownNode[], continued?: boolean, widths: number[] = [])}
  {const whole = $derived(widths.reduce((sum, width) => sum + width, 0))}
  <div class={["table", { continued }]}>
    <table class={{ fixed: whole > 0 }} style:min-width="{whole / 2}ch">
      {#if whole > 0}
        <colgroup>
          {#each widths as width, at (at)}<col style:width="{(100 * width) / whole}%" />{/each}
        </colgroup>
      {/if}
      {#each parts.filter(isTable) as part, nth (nth)}
        <tbody>
          {#each part.rows as cells, row (row)}
            <tr>
              {#each cells as cell, at (at)}
                <svelte:element
                  this={!continued && nth === 0 && row === 0 ? "th" : "td"}
                  style:text-align={part.aligns[at]}
                >
                  {@render all(cell)}
                </svelte:element>
              {/each}
            </tr>
          {/each}
        </tbody>
      {/each}
    </table>
  </div>
{/snippet}

{#each blocks as { node, parts, continued, first }, at (at)}
  {#if isTable(node)}
    {@render table(
      parts.map((part) => part.node),
      continued,
      first && columnWidths(first),
    )}
  {:else}
    {@render one(node, continued ? "continued" : undefined)}
  {/if}
{/each}
