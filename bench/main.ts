/** Every figure of speed beside its baseline. `npm run bench -- PART…` runs some of the parts. */
import { mkdtempDisposableSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createNetwork } from "../test/support/network.ts";
import { viewers } from "./delay/crowd.ts";
import { prepareFootage } from "./delay/footage.ts";
import { lan, lossy, moving, narrowing } from "./delay/links.ts";
import { drawPlot } from "./delay/plot.ts";
import { channels, scale } from "./fanout/fanout.ts";
import { idle, start } from "./idle.ts";

const PARTS = { lan, lossy, narrowing, moving, viewers, channels, scale, start, idle };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string", default: "3" },
    seconds: { type: "string", default: "10" },
    minutes: { type: "string", default: "1" },
    only: { type: "string" },
    plot: { type: "string" },
  },
});
const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`"${unknown}" is none of ${Object.keys(PARTS).join(", ")}`);

using folder = mkdtempDisposableSync(join(tmpdir(), "reins-"));
await using network = await createNetwork();
const run = {
  folder: folder.path,
  network,
  rounds: Number(flags.rounds),
  seconds: Number(flags.seconds),
  minutes: Number(flags.minutes),
  only: flags.only?.split(","),
};
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`);
console.log(`Video: ${await prepareFootage(run.folder)}`);
const results = {};
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  console.log(`\n## ${name}\n`);
  results[name] = await PARTS[name](run);
}
if (flags.plot) await drawPlot(results, flags.plot);
