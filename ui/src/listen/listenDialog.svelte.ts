import type { Recordings } from "../backend/types/Recordings";

/** What the dialog is for: starting a tap, starting to serve recordings, or the replay on a port. */
export const listenDialog: { job: "tap" | { serve: Recordings } | { port: number } | null } = $state({ job: null });
