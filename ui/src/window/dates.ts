// Dates in the user's own time zone, which only the page knows.

const DAY_MILLIS = 24 * 60 * 60 * 1000;

const format = (options: Intl.DateTimeFormatOptions) => {
  // One is slow to make, so it is made once, and only if it is needed.
  let made: Intl.DateTimeFormat | undefined;
  return (millis: number): string => (made ??= new Intl.DateTimeFormat("en-GB", options)).format(millis);
};
const time = format({ timeStyle: "short" });
const weekday = format({ weekday: "short" });
const day = format({ day: "numeric", month: "short" });
const month = format({ month: "short", year: "numeric" });
export const fullDate = format({ dateStyle: "full", timeStyle: "short" });

const midnight = (millis: number): number => new Date(millis).setHours(0, 0, 0, 0);

/** As short as can be told apart from `now`: `14:05`, `Tue`, `3 Jan` or `Dec 2025`. */
export function shortDate(millis: number, now: number): string {
  // A day on which the clocks change is not 24 hours long.
  const days = Math.round((midnight(now) - midnight(millis)) / DAY_MILLIS);
  if (days === 0) return time(millis);
  if (days > 0 && days < 7) return weekday(millis);
  return days > 0 && days < 300 ? day(millis) : month(millis);
}
