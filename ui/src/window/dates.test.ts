import { expect, test } from "vitest";

import { shortDate } from "./dates";

test("a date is told by the calendar, and not by the hours that have passed", () => {
  const now = new Date(2027, 0, 8, 0, 30).getTime();
  const dates = [
    new Date(2027, 0, 8, 0, 5),
    new Date(2027, 0, 7, 23, 55),
    new Date(2027, 0, 2),
    new Date(2027, 0, 1, 23),
    new Date(2026, 0, 8),
  ];
  expect(dates.map((date) => shortDate(date.getTime(), now))).toEqual(["00:05", "Thu", "Sat", "1 Jan", "Jan 2026"]);
});
