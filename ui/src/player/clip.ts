// Cuts Markdown short after so many of the characters that are drawn of it. Rust counts them in the same order.

import type { GrowingMarkdown } from "../backend/types/GrowingMarkdown";
import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
import type { MarkdownNode } from "../backend/types/MarkdownNode";

export function clipBlocks({ blocks }: GrowingMarkdown, length: number): MarkdownBlock[] {
  const shown: MarkdownBlock[] = [];
  let left = length;
  for (const [block, whole] of blocks) {
    if (left >= whole) shown.push(block);
    else if (left > 0) shown.push({ ...block, digest: -left, node: clipped(block.node, left) });
    left -= whole;
    if (left < 0) break;
  }
  return shown;
}

function clipped(root: MarkdownNode, length: number): MarkdownNode {
  let left = length;
  const cut = (text: string): string => {
    const kept = text.slice(0, left);
    left -= kept.length;
    return kept;
  };
  const begun = <T>(items: T[], clip: (item: T) => T): T[] => items.flatMap((item) => (left > 0 ? [clip(item)] : []));
  const all = (nodes: MarkdownNode[]): MarkdownNode[] => begun(nodes, one);
  const one = (node: MarkdownNode): MarkdownNode => {
    if (typeof node === "string") return cut(node);
    if ("children" in node) return { ...node, children: all(node.children) };
    if ("text" in node) return { ...node, text: cut(node.text) };
    if (node.is === "maths") return { ...node, source: cut(node.source) };
    if (node.is === "list") return { ...node, items: begun(node.items, all) };
    if (node.is === "table") return { ...node, rows: begun(node.rows, (cells) => begun(cells, all)) };
    return node;
  };
  return one(root);
}
