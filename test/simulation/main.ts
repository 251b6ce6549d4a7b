/** `npm run simulate -- --steps N --seed S [--arm]`: a long run, with a new seed unless one is given. */
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { simulate } from "./simulate.ts";

const { values } = parseArgs({
  options: {
    arm: { type: "boolean", default: false },
    steps: { type: "string", default: "10000000" },
    seed: { type: "string", default: `${randomInt(2 ** 31)}` },
  },
});
const [seed, steps] = [Number(values.seed), Number(values.steps)];
if (!Number.isInteger(seed) || !(steps > 0)) throw new Error("--seed and --steps take whole numbers");
const seen = simulate(seed, steps, {}, values.arm);
console.table(Object.fromEntries(Object.entries(seen).sort()));
console.log(`seed ${seed}: ${steps} steps with no violation`);
