// The widths of a long table's columns, which all of its parts share.

import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
import { plainText } from "./plainText";

const NARROWEST = 8;
const WIDEST = 40;

/** In characters, going by the cells of its first part. */
export function columnWidths({ node }: MarkdownBlock): number[] {
  if (typeof node === "string" || node.is !== "table") return [];
  return node.aligns.map((_, at) => {
    const lengths = node.rows.map((cells) =>
      plainText(cells[at] ?? []).reduce((sum, { text }) => sum + text.length, 0),
    );
    return Math.min(Math.max(NARROWEST, ...lengths), WIDEST) + 3;
  });
}
