/** How soon video and channels are back after each part of a hub with two of everything is killed. */
import { parseArgs } from "node:util";
import { REPLICATED, startFailover } from "../test/deployment/failover.ts";

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "3" } },
  allowPositionals: true,
});
const PARTS = [...REPLICATED, "valkey"];
const unknown = positionals.find((name) => !PARTS.includes(name));
if (unknown) throw new Error(`${unknown} is none of ${PARTS.join(", ")}`);

const targetMs = (name) => (name === "livekit" || name === "valkey" ? 30_000 : 5000);
/** Longer than the hub takes to drop a dead replica from its directory, so that a late outage counts. */
const STEADY_MS = 6000;

await using hub = await startFailover();
await Promise.all(REPLICATED.map(hub.double));
const rows = {};
for (const name of positionals.length > 0 ? positionals : PARTS) {
  const runs = [];
  while (runs.length < Number(values.rounds)) {
    runs.push(await hub.kill(name, STEADY_MS));
    process.stderr.write(`${name}: ${JSON.stringify(runs.at(-1))}\n`);
    if (name !== "valkey") await hub.double(name);
  }
  const worst = (stream) => Math.max(...runs.map(({ backMs }) => backMs[stream]));
  const violations = runs.flatMap((run) => run.violations);
  const met = Math.max(worst("channel"), worst("video")) <= targetMs(name) && violations.length === 0;
  if (!met) process.exitCode = 1;
  rows[name] = {
    "channel ms": worst("channel"),
    "picture ms": worst("video"),
    "WebRTC ms": worst("webrtc"),
    "new sign-in ms": worst("newcomer"),
    stops: runs.filter(({ stopped }) => stopped).length,
    violations: violations.length,
    target: met ? "met" : "MISSED",
  };
}
console.log(`The worst of ${values.rounds} kills of each part. 0 means no gap of half a second.`);
console.table(rows);
