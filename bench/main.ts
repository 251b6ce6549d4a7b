/** Every figure of speed beside its baseline. `npm run bench -- PART…` runs some of the parts. */
import { mkdtempDisposableSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { createNetwork } from "../test/support/network.ts";
import { busyCockpit } from "./busy-cockpit.ts";
import { channels, scale } from "./fanout/fanout.ts";
import { idle, start } from "./idle.ts";
import { inspect } from "./inspect.ts";
import { interfaces } from "./interfaces/interfaces.ts";
import { rosImage } from "./ros-image.ts";
import { soak } from "./soak/soak.ts";
import { CONTENDERS } from "./video/contenders.ts";
import { controls } from "./video/controls.ts";
import { viewers } from "./video/crowd.ts";
import { FOOTAGE, prepareFootage } from "./video/footage.ts";
import { DEFAULT_TRACES, scenariosWith } from "./video/scenarios.ts";
import { video } from "./video/video.ts";
import { firstPicture, passthrough } from "./video/watching.ts";
import { visits } from "./visits.ts";

const PARTS = {
  interfaces,
  controls,
  "first-picture": firstPicture,
  passthrough,
  viewers,
  channels,
  scale,
  start,
  idle,
  inspect,
  "ros-image": rosImage,
  visits,
  soak,
  "busy-cockpit": busyCockpit,
};

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It takes a whole number.");
  return Number(text);
}

const command = new Command("npm run bench --")
  .argument("[parts...]", `video or one of its scenarios, ${Object.keys(PARTS).join(", ")} (default: all)`)
  .option("--rounds <n>", "runs for each contender", wholeNumber, 3)
  .option("--seconds <n>", "how long a run is measured", wholeNumber, 20)
  .option("--minutes <n>", "how long the idle and soak parts are measured", wholeNumber, 1)
  .option("--baseline <checkout>", "another version of Reins, for the inspect part to compare with")
  .option(
    "--only <a,b>",
    `of ${Object.keys(CONTENDERS).join(", ")}; or the sizes, columns and rows of part interfaces`,
    (text) => text.split(","),
  )
  .option("--trace <files...>", "recorded links, in Mahimahi's format")
  .option("--results <file>", "keeps the video runs, and skips those that it has")
  .option("--time-limit <seconds>", "starts no video run that would end later", wholeNumber)
  .option("--markdown <file>", "writes the video tables")
  .option("--plot <file>", "draws the video scenarios as a PNG")
  .parse();
const flags = command.opts();
if (flags.seconds === 0) command.error("--seconds must be at least 1");
if (flags.timeLimit && !flags.results) command.error("--time-limit needs --results, to continue from");

const scenarios = scenariosWith(flags.trace ?? DEFAULT_TRACES);
const asked = command.args.length > 0 ? command.args : ["video", ...Object.keys(PARTS)];
const namesOf = (scenario: string) => ["video", scenario, scenario.split(":")[0]];
const known = new Set([...Object.keys(scenarios).flatMap(namesOf), ...Object.keys(PARTS)]);
const unknown = asked.find((name) => !known.has(name));
if (unknown)
  command.error(`"${unknown}" is none of ${[...known].join(", ")}. A trace's scenarios need --trace.`);
const chosen = Object.entries(scenarios).filter(([name]) =>
  namesOf(name).some((each) => asked.includes(each)),
);
const stranger = chosen.length > 0 && flags.only?.find((name) => !Object.hasOwn(CONTENDERS, name));
if (stranger) command.error(`"${stranger}" is none of ${Object.keys(CONTENDERS).join(", ")}`);

using folder = mkdtempDisposableSync(join(tmpdir(), "reins-"));
let preparing: Promise<void> | undefined;
const run = {
  results: join(folder.path, "results.jsonl"),
  ...flags,
  folder: folder.path,
  timeLimitMs: 1000 * (flags.timeLimit ?? Infinity),
  machine: `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}, filming ${FOOTAGE}`,
  prepareFootage: () => (preparing ??= prepareFootage(folder.path)),
};
console.log(run.machine);
if (chosen.length > 0) {
  console.log("\n## video\n");
  if (asked.includes("video") && (flags.trace ?? DEFAULT_TRACES).length === 0)
    console.log("Recorded links are skipped: name one with --trace.\n");
  await video(Object.fromEntries(chosen), run);
}
for (const name of asked.filter((name) => Object.hasOwn(PARTS, name))) {
  console.log(`\n## ${name}\n`);
  await using network = await createNetwork();
  await PARTS[name]({ ...run, network });
}
