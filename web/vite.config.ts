import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";
import { BROWSER_TOO_OLD, OLDEST_BROWSERS } from "./sdk/browsers.ts";
import { workerLicenses } from "./worker-licenses.ts";

const outDir = join(import.meta.dirname, "..", "dist", "cockpit");

/** A hub may be serving the folder, so it is never emptied: the last build's assets stay for open pages. */
function pruneOldAssets(): Plugin {
  const BUILD_TAKES_MS = 60_000;
  const lastBuildMs = statSync(join(outDir, "index.html"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return {
    name: "prune-old-assets",
    applyToEnvironment: ({ name }) => name === "client",
    writeBundle() {
      for (const name of readdirSync(join(outDir, "assets"))) {
        const path = join(outDir, "assets", name);
        if (statSync(path).mtimeMs < lastBuildMs - BUILD_TAKES_MS) rmSync(path, { force: true });
      }
    },
  };
}

const browserNotice: Plugin = {
  name: "browser-notice",
  transformIndexHtml: { order: "pre", handler: (html) => html.replace("%BROWSER_TOO_OLD%", BROWSER_TOO_OLD) },
};

const licenses = workerLicenses(join(outDir, "licenses.md"));

export default defineConfig({
  root: join(import.meta.dirname, "cockpit"),
  base: "./",
  plugins: [react(), browserNotice, pruneOldAssets(), licenses.append],
  worker: { plugins: () => [licenses.gather()] },
  builder: {},
  build: {
    target: Object.entries(OLDEST_BROWSERS).map(([browser, version]) => `${browser}${version}`),
    outDir,
    emptyOutDir: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500,
  },
  environments: {
    client: { build: { license: { fileName: "licenses.md" } } },
    sdk: {
      consumer: "client",
      build: {
        lib: { entry: join(import.meta.dirname, "sdk", "index.ts"), formats: ["es"], fileName: "reins" },
        license: { fileName: "reins.licenses.md" },
        rolldownOptions: { output: { codeSplitting: false, minify: true } },
      },
    },
  },
});
