/** The page that is open, if any. */
export const settingsDialog: { page: "connections" | "servers" | "mocks" | "storage" | null } = $state({ page: null });
