// The words of some blocks, with a line for each block.

import type { MarkdownNode } from "../backend/types/MarkdownNode";

export interface TextRun {
  text: string;
  /** Finding leaves it out. */
  isFormula: boolean;
}

const BLOCK_TAG = /^(p|h\d|blockquote)$/;

export function plainText(nodes: MarkdownNode[]): TextRun[] {
  let run = { text: "", isFormula: false };
  const runs = [run];

  function line(nodes: MarkdownNode[], end = "\n"): void {
    nodes.forEach(write);
    run.text += end;
  }

  function write(node: MarkdownNode): void {
    if (typeof node === "string") run.text += node;
    else if (node.is === "element") line(node.children, BLOCK_TAG.test(node.tag) ? "\n" : "");
    else if (node.is === "link") line(node.children, "");
    else if (node.is === "footnote") line(node.children);
    else if (node.is === "list") node.items.forEach((item) => line(item));
    else if (node.is === "table") {
      for (const cells of node.rows) cells.forEach((cell, at) => line(cell, at + 1 < cells.length ? "\t" : "\n"));
    } else if (node.is === "maths") {
      run = { text: "", isFormula: false };
      runs.push({ text: node.source, isFormula: true }, run);
    } else run.text += "text" in node ? `${node.text}\n` : "\n";
  }

  nodes.forEach(write);
  return runs;
}
