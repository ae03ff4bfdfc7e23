/** The page that is open, if any. */
export const settingsDialog: { page: "connections" | "storage" | null } = $state({ page: null });
