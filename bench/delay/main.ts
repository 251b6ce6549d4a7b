/** Delay from camera to screen and from key to motor, beside bare LiveKit. A new row is a measure and a line of ROWS. */
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startBrowser } from "../../test/support/browser.ts";
import { CONTENDERS } from "./contenders.ts";
import { HEIGHT, HZ, prepareFootage, WIDTH } from "./footage.ts";
import { MEASURES } from "./measures.ts";

const ROWS = [
  ["Glass to glass, ms", "glassMs", [50, 95]],
  ["Key to motor, ms", "keyMs", [50, 95]],
  ["Time to stop, key released, ms", "releaseMs", [50, 95]],
  ["Time to stop, page frozen, ms", "frozenMs", [50, 95]],
  ["Connect to first picture, ms", "firstPictureMs", [50]],
  ["Frames shown a second", "hz", [50]],
  ["Picture width", "width", [50]],
  ["Mbit/s", "megabits", [50]],
  ["Robot's CPU, % of a core", "cpuPercent", [50]],
];

/** Each is a ratio of two contenders at one percentile of a row. */
const TARGETS = [
  {
    title: "Glass to glass at p50, against bare LiveKit",
    row: "glassMs",
    rank: 50,
    of: "reins",
    to: "bare",
    most: 0.7,
  },
  {
    title: "CPU of passthrough, against encoding",
    row: "cpuPercent",
    rank: 50,
    of: "passthrough",
    to: "reins",
    most: 1 / 3,
  },
];

const { values: flags } = parseArgs({
  options: {
    rounds: { type: "string", default: "3" },
    seconds: { type: "string", default: "10" },
    only: { type: "string", default: Object.keys(CONTENDERS).join() },
  },
});
const names = flags.only.split(",");
const samples = Object.fromEntries(names.map((name) => [name, {}]));

function percentile(name, row, rank) {
  const sorted = samples[name][row]?.toSorted((a, b) => a - b) ?? [];
  return sorted[Math.ceil((sorted.length * rank) / 100) - 1];
}

await using outer = new AsyncDisposableStack();
const folder = outer.adopt(mkdtempSync(join(tmpdir(), "reins-")), (path) =>
  rmSync(path, { recursive: true }),
);
const footage = await prepareFootage(folder);
const browser = outer.use(await startBrowser());

// In turn, so that a machine's slow minute falls on every contender.
for (let round = 1; round <= Number(flags.rounds); round++) {
  for (const name of names) {
    const { title, start, measures } = CONTENDERS[name];
    console.error(`round ${round} of ${flags.rounds}: ${title}`);
    await using stack = new AsyncDisposableStack();
    const contender = await start({ stack, browser, folder });
    for (const measure of measures) {
      const taken = await MEASURES[measure](contender, { seconds: Number(flags.seconds) });
      for (const [row, values] of Object.entries(taken))
        samples[name][row] = [...(samples[name][row] ?? []), ...values];
    }
  }
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
console.log(`${WIDTH} × ${HEIGHT} at ${HZ} Hz, ${footage}`);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Chromium ${browser.version()}\n`);
printRow(["", ...names.map((name) => CONTENDERS[name].title)]);
printRow(["---", ...names.map(() => "---")]);
for (const [title, row, ranks] of ROWS) {
  const cell = (name) =>
    ranks
      .flatMap((rank) => percentile(name, row, rank) ?? [])
      .map((value) => value.toFixed(value < 100 ? 1 : 0));
  printRow([
    ranks.length > 1 ? `${title} (p${ranks.join(" / p")})` : title,
    ...names.map((name) => cell(name).join(" / ")),
  ]);
}
console.log();
for (const { title, row, rank, of, to, most } of TARGETS.filter(({ of, to }) => samples[of] && samples[to])) {
  const ratio = percentile(of, row, rank) / percentile(to, row, rank);
  console.log(
    `${title}: ${ratio.toFixed(2)}, ${ratio <= most ? "within" : "ABOVE"} the target of ${most.toFixed(2)}`,
  );
  if (!(ratio <= most)) process.exitCode = 1;
}
