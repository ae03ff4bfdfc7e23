// Among very many entries, runs of calls are drawn only near the view.

import type { ChatEntry } from "../stores/edits";

const MANY = 200;
const LAST_DRAWN = 20;
const RUN = 20;

export type EntryRun = [ChatEntry, ...ChatEntry[]];

/** Each entry alone, or in a run that is lazy. The last calls are in none, nor is the first that waits for the user. */
export function inRuns(entries: ChatEntry[]): (ChatEntry | EntryRun)[] {
  if (entries.length <= MANY) return entries;
  const waiting = entries.findIndex(({ item }) => item.is === "call" && (item.asks || item.form));
  const runs: (ChatEntry | EntryRun)[] = [];
  entries.forEach((entry, at) => {
    const last = runs.at(-1);
    if (entry.item.is !== "call" || at === waiting || at >= entries.length - LAST_DRAWN) runs.push(entry);
    else if (Array.isArray(last) && at % RUN !== 0) last.push(entry);
    else runs.push([entry]);
  });
  return runs;
}
