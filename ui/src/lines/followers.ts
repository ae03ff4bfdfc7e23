// The panes whose lines change with the inspector's view. Their pages are asked for along with it.

import type { PageRequest } from "../backend/types/PageRequest";
import type { Page } from "../backend/types/Page";

export interface Follower {
  /** `jumps` says that the view is about to leave the present. */
  request: (jumps: boolean) => PageRequest | null;
  /** The page that came with the latest view, and what it answers. */
  brought: [PageRequest, Page] | null;
}

export const followers = new Set<Follower>();

/** The page that came with the view, if it has all the lines that are wanted. */
export function broughtFor({ brought }: Follower, wanted: PageRequest): Page | null {
  if (!brought || brought[0].count < wanted.count) return null;
  return JSON.stringify({ ...brought[0], count: wanted.count }) === JSON.stringify(wanted) ? brought[1] : null;
}
