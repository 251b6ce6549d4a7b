/** `npm run bench:assists -- PART…`: what the assists prevent, and what they cost. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { readMapFile } from "../../robot/sim/map/map-file.ts";
import { worldOf } from "../../robot/sim/map/world.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { markdownTable, percentile, target } from "../report.ts";
import { chanceOf, clearCourse, doorCourse, routeOn } from "./courses.ts";
import { MANNERS } from "./driver.ts";
import { GOOD_LINK, recordedLinks } from "./links.ts";
import { judgeScans, readScans } from "./recorded.ts";
import { cloudTurns, scanTimes } from "./timing.ts";
import { drive } from "./trial.ts";

const DATA = process.env.REINS_TEST_DATA ?? join(PACKAGE_ROOT, "..", "shared", "data");
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } },
});
const [runs, firstSeed] = [Number(values.runs), Number(values.seed)];
if (!(runs >= 1) || !Number.isInteger(firstSeed)) throw new Error("--runs and --seed take whole numbers");

const count = (results, outcome) => results.filter((result) => result.outcome === outcome).length;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Drives each course with and without the assists, and prints a row for each group. */
function compare(courses, groupOf) {
  const pairs = courses.map((course) => ({
    course,
    plain: drive(course, false),
    assisted: drive(course, true),
  }));
  const row = (title, some) => {
    const cells = ["plain", "assisted"].map((way) =>
      ["collided", "arrived"].map((outcome) =>
        count(
          some.map((pair) => pair[way]),
          outcome,
        ),
      ),
    );
    const both = some.filter(
      ({ plain, assisted }) => plain.outcome === "arrived" && assisted.outcome === "arrived",
    );
    const seconds = (way) => sum(both.map((pair) => pair[way].seconds));
    return [title, some.length, ...cells.flat(), (seconds("assisted") / seconds("plain")).toFixed(2)];
  };
  const groups = Map.groupBy(pairs, ({ course }) => groupOf(course));
  const head = [
    "",
    "Runs",
    "Collided without",
    "Arrived without",
    "Collided with",
    "Arrived with",
    "Time, where both arrived",
  ];
  console.log(
    markdownTable([
      head,
      ...[...groups].sort(([a], [b]) => a.localeCompare(b)).map((group) => row(...group)),
      row("All", pairs),
    ]),
  );
  for (const { course, assisted } of pairs)
    if (assisted.outcome === "collided") console.log(`seed ${course.seed} collided`);
  return pairs.map(({ assisted }) => assisted);
}

async function onMaps(manner) {
  const files = readdirSync(join(DATA, "maps")).filter((file) => file.endsWith(".yaml"));
  const worlds = await Promise.all(
    files.sort().map(async (file) => worldOf(await readMapFile(join(DATA, "maps", file)))),
  );
  const links = recordedLinks(join(DATA, "links"));
  const courses = [];
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const { chance, ...rest } = chanceOf(seed);
    const [world, link, boost] = [chance.pick(worlds), chance.pick(links), chance.pick([1, 2])];
    courses.push({ seed, ...(await routeOn(world, chance)), ...rest, link, boost, manner, limitMs: 60_000 });
  }
  const assisted = compare(courses, ({ link, boost }) => `${link.name}, ${0.8 * boost} m/s`);
  target("collisions with the assists", count(assisted, "collided"), 0);
}

const PARTS = {
  maps: () => onMaps(MANNERS.careful),
  hasty: () => onMaps(MANNERS.hasty),

  door() {
    const links = [GOOD_LINK, ...recordedLinks(join(DATA, "links"))];
    const courses = Array.from({ length: 25 * links.length }, (_, index) => {
      const { chance, ...rest } = chanceOf(firstSeed + index);
      return {
        seed: firstSeed + index,
        ...doorCourse(chance),
        ...rest,
        link: links[index % links.length],
        limitMs: 60_000,
      };
    });
    const assisted = compare(courses, ({ link }) => link.name);
    target("runs that did not pass the door", assisted.length - count(assisted, "arrived"), 0);
  },

  clear() {
    for (const boost of [1, 2]) {
      const course = { ...clearCourse(), ...chanceOf(firstSeed), link: GOOD_LINK, boost, limitMs: 60_000 };
      const [plain, assisted] = [false, true].map((way) => drive(course, way));
      const ratio =
        plain.outcome === "arrived" && assisted.outcome === "arrived"
          ? assisted.seconds / plain.seconds
          : undefined;
      target(`${assisted.seconds} s against ${plain.seconds} s without, at ${0.8 * boost} m/s`, ratio, 1.05);
    }
  },

  async recorded() {
    const scans = await readScans(join(DATA, "recordings", "mit-csail.mcap"));
    const rows = [0.5, 1, 2].map((braking) => {
      const judged = judgeScans(scans, { footprint: 0.27, braking });
      const share = (test) => {
        const { length } = judged.filter(({ limit }) => limit && test(limit));
        return `${length} (${((100 * length) / judged.length).toFixed(1)}%)`;
      };
      const isStopped = (each) => each?.limit?.scale === 0;
      const stops = judged.filter((each, index) => isStopped(each) && !isStopped(judged[index - 1]));
      return [
        `${braking} m/s²`,
        judged.length,
        percentile(
          judged.map(({ speed }) => speed),
          50,
        ).toFixed(2),
        share(({ assist, scale }) => assist === "obstacle" && scale === 0),
        stops.length,
        share(({ assist, scale }) => assist === "obstacle" && scale > 0),
        share(({ assist }) => assist !== "obstacle"),
      ];
    });
    console.log(
      markdownTable([
        ["Braking", "Scans in motion", "Median m/s", "Stopped", "Separate stops", "Slowed", "Crawled unseen"],
        ...rows,
      ]),
    );
  },

  async time() {
    const times = scanTimes();
    console.log(`- a scan of 2,000 points and a command: p99 ${percentile(times, 99).toFixed(2)} ms`);
    target("the same, p50 in ms", percentile(times, 50), 1);
    await cloudTurns();
    const turns = await cloudTurns();
    const [median, longest] = [50, 100].map((rank) => percentile(turns, rank).toFixed(1));
    console.log(
      `- a cloud of a million points: ${sum(turns).toFixed(0)} ms, in turns of ${median} ms, the longest ${longest} ms`,
    );
  },
};

const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`"${unknown}" is none of ${Object.keys(PARTS).join(", ")}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  console.log(`\n## ${name}\n`);
  await PARTS[name]();
}
