// Fits the table's columns to what they hold. Rows come and go as it scrolls, so the browser cannot do that itself.

import { CHARACTER } from "../lines/sheet";

/** In pixels. */
export interface Widths {
  source: number;
  model: number;
  calls: number;
  ending: number;
}

export interface Columns {
  /** The source gets a line of its own, above the calls and the ending. */
  isStacked: boolean;
  /** There is room for the model and the size. */
  hasDetails: boolean;
  template: string;
}

/** Those of the headings. */
export const NARROWEST: Widths = { source: 44, model: 40, calls: 40, ending: 44 };
const SIZE = 62;
const GAP = 8;
/** The mark, the padding and the scrollbar. */
const FRAME = 13 + 16 + 10;
/** A row with many calls must not take the other columns away. */
const MOST_FOR_CALLS = 220;

/** A column only ever widens, so that scrolling does not shake it. */
export function widened(widths: Widths, rows: Record<keyof Widths, string>[]): Widths {
  const widest = (column: keyof Widths): number =>
    Math.ceil(Math.max(widths[column], ...rows.map((row) => row[column].length * CHARACTER + 1)));
  return { source: widest("source"), model: widest("model"), calls: widest("calls"), ending: widest("ending") };
}

export function columnsFor({ source, model, calls, ending }: Widths, width: number): Columns {
  const spare = width - FRAME - source - Math.min(calls, MOST_FOR_CALLS) - ending - 3 * GAP;
  if (spare < 0) return { isStacked: true, hasDetails: false, template: "13px minmax(0, 1fr) auto" };
  const hasDetails = spare >= model + SIZE + 2 * GAP;
  const middle = hasDetails ? `${model}px minmax(0, 1fr) ${SIZE}px` : "minmax(0, 1fr)";
  return { isStacked: false, hasDetails, template: `13px ${source}px ${middle} ${ending}px` };
}
