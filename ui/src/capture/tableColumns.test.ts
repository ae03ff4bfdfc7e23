import { expect, test } from "vitest";

import { columnsFor, NARROWEST, widened } from "./tableColumns";

const row = { source: "entry 12", model: "claude-sonnet-4-6", calls: "input-cut write_file cut", ending: "max_tokens" };

test("a narrower table drops its details, and then stacks its rows instead of clipping them", () => {
  const forms = [700, 450, 320].map((width) => columnsFor(widened(NARROWEST, [row]), width));
  expect(forms.map(({ hasDetails }) => hasDetails)).toEqual([true, false, false]);
  expect(forms.map(({ isStacked }) => isStacked)).toEqual([false, false, true]);
});

test("shorter rows leave the columns as they are", () => {
  const widths = widened(NARROWEST, [row]);
  expect(widened(widths, [{ source: "a", model: "", calls: "", ending: "stop" }])).toEqual(widths);
});
