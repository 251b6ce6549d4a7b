import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

/** Vite's list of licences leaves out the packages that only a worker holds. `gather` is for workers, `append` for the page. */
export function workerLicenses(file: string): { gather(): Plugin; append: Plugin } {
  const folders = new Set<string>();
  return {
    gather: () => ({
      name: "gather-worker-licenses",
      renderChunk(_code, { moduleIds }) {
        for (const id of moduleIds) {
          const [folder] = /^[^\0].*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id) ?? [];
          if (folder) folders.add(folder);
        }
      },
    }),
    append: {
      name: "append-worker-licenses",
      applyToEnvironment: ({ name }) => name === "client",
      writeBundle() {
        const listed = readFileSync(file, "utf8");
        for (const folder of [...folders].sort()) {
          const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
          const { name, version, license } = JSON.parse(read("package.json"));
          const heading = `## ${name} - ${version}`;
          const texts = readdirSync(folder).filter((each) => /^(licen[cs]e|copying)/i.test(each));
          if (!listed.includes(heading))
            appendFileSync(file, `\n${[`${heading} (${license})`, ...texts.map(read)].join("\n\n")}\n`);
        }
      },
    },
  };
}
