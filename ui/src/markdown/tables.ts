import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
import type { MarkdownNode } from "../backend/types/MarkdownNode";
import { plainText } from "./plainText";

const NARROWEST = 8;
const WIDEST = 40;

export function isTable(node: MarkdownNode): node is Extract<MarkdownNode, { is: "table" }> {
  return typeof node !== "string" && node.is === "table";
}

/** What all the parts of a long table share, in characters, going by the cells of its first part. */
export function columnWidths({ node }: MarkdownBlock): number[] {
  if (!isTable(node)) return [];
  return node.aligns.map((_, at) => {
    const lengths = node.rows.map((cells) =>
      plainText(cells[at] ?? []).reduce((sum, { text }) => sum + text.length, 0),
    );
    return Math.min(Math.max(NARROWEST, ...lengths), WIDEST) + 3;
  });
}
