// Imports point one way, between files and between folders.

/** The folders of `src`. Each may import only those before it. */
const FOLDERS = [
  "style",
  "timing",
  "backend",
  "stores",
  "controls",
  "lines",
  "markdown",
  "transcript",
  "timeline",
  "listen",
  "inspector",
  "chat",
  "resend",
  "capture",
  "demo",
  "share",
  "player",
  "settings",
  "window",
];

/** @type {(folders: string[]) => string} */
const within = (folders) => `^src/(${folders.join("|")})/`;

/** @type {import("dependency-cruiser").IConfiguration} */
export default {
  forbidden: [
    { name: "no-circle-of-files", severity: "error", from: {}, to: { circular: true } },
    ...FOLDERS.map((folder, at) => ({
      name: `${folder}-imports-only-earlier-folders`,
      severity: "error",
      from: { path: within([folder]) },
      to: { path: "^src/", pathNot: within(FOLDERS.slice(0, at + 1)) },
    })),
    {
      name: "every-folder-has-a-place-in-the-order",
      severity: "error",
      from: {},
      to: { path: "^src/[^/]+/", pathNot: within(FOLDERS) },
    },
    {
      name: "only-desktop-imports-tauri",
      severity: "error",
      from: { pathNot: "^src/backend/desktop\\.ts$" },
      to: { path: "@tauri-apps/" },
    },
    // An import that is not followed could hide a circle.
    { name: "every-import-resolves", severity: "error", from: {}, to: { path: "^\\.", couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    // Rust's types may refer to each other.
    exclude: { path: "^src/backend/types/" },
  },
};
