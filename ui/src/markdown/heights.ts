// How tall pages are. Those that have been drawn are remembered, so that a chat opens again where it was left.

import type { DrawnBlock } from "./pages";

const PIXELS_A_BYTE = 1 / 3;
const MOST_REMEMBERED = 10_000;
/** By the sum of a page's digests. */
const heights = new Map<number, number>();

function sum(page: DrawnBlock[], of: "bytes" | "digest"): number {
  return page.reduce((total, { parts }) => parts.reduce((total, part) => total + part[of], total), 0);
}

export function rememberHeight(page: DrawnBlock[], height: number): void {
  if (heights.size >= MOST_REMEMBERED) heights.clear();
  heights.set(sum(page, "digest"), height);
}

export function heightOf(pages: DrawnBlock[][]): number {
  const one = (page: DrawnBlock[]): number =>
    heights.get(sum(page, "digest")) ?? Math.round(sum(page, "bytes") * PIXELS_A_BYTE);
  return pages.reduce((total, page) => total + one(page), 0);
}
