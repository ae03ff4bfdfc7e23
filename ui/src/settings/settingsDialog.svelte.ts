export const settingsDialog: { open: boolean } = $state({ open: false });
