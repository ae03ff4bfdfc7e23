// Groups a reply's blocks into pages. What has not changed keeps its identity, so that it is not drawn again.

import type { MarkdownBlock } from "../backend/types/MarkdownBlock";
import type { MarkdownNode } from "../backend/types/MarkdownNode";
import { isTable } from "./tables";

const PAGE_BYTES = 2000;
export const CHAPTER_PAGES = 16;
/** Only this many parts of a table are drawn as one. Each later part is a table of its own, which can leave the page. */
const TABLE_PARTS = 3;

export interface DrawnBlock {
  parts: MarkdownBlock[];
  /** Of a table, only the first part. Each part is drawn by itself, so that a new row touches only the last. */
  node: MarkdownNode;
  /** It is drawn with no gap above it. */
  continued: boolean;
  /** In a part of a long table, the table's first part, which sets the widths of the columns. */
  first?: MarkdownBlock;
}

export class Pages {
  #parts: MarkdownBlock[] = [];
  #blocks: DrawnBlock[] = [];
  #pages: DrawnBlock[][] = [];
  #chapters: DrawnBlock[][][] = [];

  of(sent: MarkdownBlock[]): DrawnBlock[][] {
    this.#parts = sent.map((part, at) => (this.#parts[at]?.digest === part.digest ? this.#parts[at] : part));
    this.#blocks = grouped(this.#parts)
      .flatMap(cut)
      .map(({ parts, first }, at) => {
        const known = this.#blocks[at];
        return known && known.first === first && same(known.parts, parts) ? known : { ...joined(parts), first };
      });
    this.#pages = keeping(this.#pages, paged(this.#blocks));
    return this.#pages;
  }

  inChapters(pages: DrawnBlock[][]): DrawnBlock[][][] {
    const chapter = (_: unknown, at: number): DrawnBlock[][] =>
      pages.slice(at * CHAPTER_PAGES, (at + 1) * CHAPTER_PAGES);
    this.#chapters = keeping(this.#chapters, Array.from({ length: Math.ceil(pages.length / CHAPTER_PAGES) }, chapter));
    return this.#chapters;
  }
}

/** The new lists, or the known ones where they hold the same. */
function keeping<T>(known: T[][], lists: T[][]): T[][] {
  return lists.map((list, at) => (known[at] && same(known[at], list) ? known[at] : list));
}

function same<T>(ours: T[], theirs: T[]): boolean {
  return ours.length === theirs.length && ours.every((item, at) => item === theirs[at]);
}

type Parts = [MarkdownBlock, ...MarkdownBlock[]];

/** A table stays one so that its columns line up, and code so that it is coloured and copied as one. */
function grouped(parts: MarkdownBlock[]): Parts[] {
  const groups: Parts[] = [];
  for (const part of parts) {
    const joins = part.continued && typeof part.node !== "string" && ["table", "code"].includes(part.node.is);
    if (joins) groups.at(-1)?.push(part);
    else groups.push([part]);
  }
  return groups;
}

function cut(parts: Parts): { parts: Parts; first?: MarkdownBlock }[] {
  const [first] = parts;
  if (parts.length <= TABLE_PARTS || !isTable(first.node)) return [{ parts }];
  const later = parts.slice(TABLE_PARTS).map((part): Parts => [part]);
  return [[first, ...parts.slice(1, TABLE_PARTS)] satisfies Parts, ...later].map((parts) => ({ parts, first }));
}

function joined(parts: Parts): DrawnBlock {
  const node = parts.map(({ node }) => node).reduce(join);
  return { parts, node, continued: parts[0].continued };
}

function join(first: MarkdownNode, next: MarkdownNode): MarkdownNode {
  if (typeof first === "string" || typeof next === "string") return first;
  if (first.is === "code" && next.is === "code") return { ...next, text: `${first.text}\n${next.text}` };
  return first;
}

function paged(blocks: DrawnBlock[]): DrawnBlock[][] {
  const pages: DrawnBlock[][] = [];
  let filled = Infinity;
  for (const block of blocks) {
    if (filled >= PAGE_BYTES) {
      pages.push([]);
      filled = 0;
    }
    pages.at(-1)?.push(block);
    for (const { bytes } of block.parts) filled += bytes;
  }
  return pages;
}
