// Builds the player as one HTML file, with its script, styles and fonts inside.

import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";

import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig, type Plugin } from "vite";

const inPlayer = (file: string): string => fileURLToPath(new URL(`src/player/${file}`, import.meta.url));

function oneFile(): Plugin {
  return {
    name: "one-file",
    enforce: "post",
    generateBundle(_, bundle) {
      const { "player.html": page, ...others } = bundle;
      if (page?.type !== "asset") return this.error("player.html was not built");
      let script = "";
      let style = "";
      for (const [name, file] of Object.entries(others)) {
        if (file.type === "chunk" && file.isEntry) script = file.code.replace(/<(?=\/script|!--)/gi, "\\x3c");
        else if (file.type === "asset" && name.endsWith(".css")) style += String(file.source);
        else this.error(`the player would have to load ${name}`);
        Reflect.deleteProperty(bundle, name);
      }
      page.source = String(page.source)
        .replace(/\s*<(script type="module"|link rel="stylesheet"|!-- prettier).*/g, "")
        .replace("%HASH%", `sha256-${createHash("sha256").update(script).digest("base64")}`)
        .replace("</head>", () => `<style>${style}</style></head>`)
        .replace("</body>", () => `<script type="module">${script}</script></body>`);
    },
  };
}

export default defineConfig({
  plugins: [svelte(), oneFile()],
  // Either of these alone would be several times the size of all the rest.
  resolve: {
    alias: { "./highlight": inPlayer("noHighlight.ts"), "./Maths.svelte": inPlayer("MathsSource.svelte") },
  },
  build: {
    outDir: "dist-player",
    target: "safari16",
    assetsInlineLimit: () => true,
    modulePreload: false,
    rolldownOptions: { input: "player.html" },
  },
});
