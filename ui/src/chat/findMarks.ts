// Marks the matches of a search in the chat, without changing what Svelte has drawn.

import type { FindHit } from "../backend/types/FindHit";
import { textRanges } from "./textRanges";

/** Marking more would slow each paint. The current match is always marked. */
const MOST_MARKED = 1000;
/** A match that is this near an edge is shown with too little around it. */
const CLEAR_OF_EDGE = 48;
/** For a match that is not drawn, such as one deep in a call's input, the whole entry is marked. */
const HOLDS_MATCH = "data-holds-match";

export function entryOf(scroller: Element, { key }: FindHit): Element | null {
  return scroller.querySelector(`[data-key="${key}"]`);
}

/** The first message that is not scrolled out above. */
export function firstInView(scroller: Element): number {
  const { top } = scroller.getBoundingClientRect();
  const entries = [...scroller.querySelectorAll<HTMLElement>("[data-message]")];
  return Number(entries.find((entry) => entry.getBoundingClientRect().bottom > top)?.dataset.message ?? Infinity);
}

export function clearMarks(scroller: Element): void {
  CSS.highlights?.clear();
  scroller.querySelector(`[${HOLDS_MATCH}]`)?.removeAttribute(HOLDS_MATCH);
}

/** Returns the current match, if its entry is on the page. */
export function markMatches(
  scroller: Element,
  text: string,
  hits: FindHit[],
  current: { hit: number; nth: number },
): Range | Element | null {
  clearMarks(scroller);
  const entries = new Map(
    [...scroller.querySelectorAll<HTMLElement>("[data-key]")].map((own) => [own.dataset.key, own]),
  );
  const entry = entries.get(hits[current.hit]?.key);
  const own = entry ? textRanges(entry, text) : [];
  const match = own[current.nth] ?? own.at(-1);
  const marked = own.slice(Math.max(0, current.nth - MOST_MARKED / 2)).slice(0, MOST_MARKED);
  const others = hits.map(({ key }, at) => ({ entry: entries.get(key), away: Math.abs(at - current.hit) }));
  for (const { entry, away } of others.filter(({ entry }) => entry).sort((one, other) => one.away - other.away)) {
    if (entry && away > 0 && marked.length < MOST_MARKED) marked.push(...textRanges(entry, text).slice(0, MOST_MARKED));
  }
  // Older web views cannot mark a range.
  CSS.highlights?.set("match", new Highlight(...marked.filter((range) => range !== match)));
  if (match && CSS.highlights) CSS.highlights.set("current-match", new Highlight(match));
  else entry?.setAttribute(HOLDS_MATCH, "");
  return match ?? entry ?? null;
}

/**
 * Scrolls only if it is not in view. Returns false for a match in a part that is not drawn yet: that will be drawn now,
 * and the match has to be looked for again.
 */
export function reveal(scroller: Element, match: Range | Element): boolean {
  const parent = match instanceof Range ? match.startContainer.parentElement : match;
  const standIn = parent?.closest("[data-stand-in]");
  const [box, view] = [(standIn ?? match).getBoundingClientRect(), scroller.getBoundingClientRect()];
  if (box.top < view.top + CLEAR_OF_EDGE || box.bottom > view.bottom - CLEAR_OF_EDGE) {
    scroller.scrollTop += box.top - view.top - view.height / 2;
    // At once, or a change of size in this frame would put the chat back where it was.
    scroller.dispatchEvent(new Event("scroll"));
  }
  const wide = parent?.closest("pre, .table");
  const side = wide?.getBoundingClientRect();
  if (wide && side && (box.left < side.left || box.right > side.right)) {
    wide.scrollLeft += box.left - side.left - side.width / 2;
  }
  return !standIn;
}
