// Cuts the lines in view out of a text that Rust has laid out, as it stood at one moment.

import type { GrowingText } from "../backend/types/GrowingText";
import type { Line } from "../backend/types/Line";
import type { Page } from "../backend/types/Page";
import type { PageRequest } from "../backend/types/PageRequest";
import { countWhile, positionAt, startsOf } from "./track";

const knownStarts = new WeakMap<object, number[]>();

function starts<T>(items: T[], lengthOf: (item: T) => number): number[] {
  const found = knownStarts.get(items) ?? startsOf(items.map(lengthOf));
  knownStarts.set(items, found);
  return found;
}

/** `marksNewest` sets apart what the last fragment brought, while more is to come. */
export function pageOf(drawn: GrowingText, { until, columns, from, count }: PageRequest, marksNewest: boolean): Page {
  const step = positionAt(drawn.growth, until ?? Infinity);
  const [, length = 0, tailAt = -1] = drawn.growth[step] ?? [];
  const tail = drawn.tails[tailAt] ?? { open: false, lines: [] };
  const newest = marksNewest && step + 1 < drawn.growth.length ? (drawn.growth[step - 1]?.[1] ?? 0) : length;

  const lines = (drawn.layouts.findLast((layout) => layout.columns <= columns) ?? drawn.layouts[0])?.lines ?? [];
  const lineStarts = starts(lines, ([length]) => length);
  const runStarts = starts(drawn.styles, ([, length]) => length);
  const own = countWhile(lineStarts, (start) => start < length);

  function line(number: number): Line {
    const end = Math.min(lineStarts[number + 1] ?? 0, length);
    const spans: Line["spans"] = [];
    for (let at = lineStarts[number] ?? 0; at < end;) {
      const run = countWhile(runStarts, (start) => start <= at) - 1;
      const to = Math.min(end, runStarts[run + 1] ?? end, at < newest ? newest : end);
      const style = drawn.styles[run]?.[0] ?? "plain";
      const isNewest = at >= newest && (style === "plain" || style === "odd");
      spans.push([isNewest ? "newest" : style, drawn.text.slice(at, to), at, false]);
      at = to;
    }
    return { indent: lines[number]?.[1] ?? 0, spans, open: tail.open && number === own - 1, folded: null };
  }

  const total = own + tail.lines.length;
  const first = Math.max(0, Math.min(from ?? total, total - count));
  const numbers = Array.from({ length: Math.min(count, total - first) }, (_, nth) => first + nth);
  const page = numbers.map((number) => tail.lines[number - own] ?? line(number));
  return { total, from: first, lines: page, marked: null, note: "" };
}
