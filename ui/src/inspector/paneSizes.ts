// How a call's panes share a height that is too small for all their lines, and how high they start while they grow.

export const SNAPSHOT = { share: 3, least: 6 };
export const RAW = { share: 1, least: 3 };
export const RESULT = { share: 2 };
