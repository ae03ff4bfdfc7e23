// The panes whose lines change with the inspector's view. Their pages are asked for along with it.

import type { PageRequest } from "../backend/types/PageRequest";
import type { Page } from "../backend/types/Page";

export interface Follower {
  request: () => PageRequest | null;
  /** The page that came with the latest view, and what it answers. */
  brought: [PageRequest, Page] | null;
}

export const followers = new Set<Follower>();
