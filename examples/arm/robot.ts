// A robot with an API of its own. Usage: node robot.ts arm.binpb (see README.md).
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bridge, JsonRpcError, serveDaemon } from "reins";

const STEP_MS = 20;
const STEP_DEGREES = 0.5;

// The daemon. On a real robot it is a program of its own, in any language.
const socket = join(mkdtempSync(join(tmpdir(), "arm-")), "armd.sock");
const life = new AbortController();
let degrees = 0;
let move: AbortController | undefined;

await serveDaemon(
  socket,
  {
    "arm.position": () => ({ degrees, moving: move !== undefined }),
    "arm.halt": () => move?.abort(),
    async "arm.moveTo"({ degrees: target }, call) {
      if (typeof target !== "number" || Math.abs(target) > 170) {
        throw new JsonRpcError(-32602, "degrees runs from -170 to 170");
      }
      if (move) throw new JsonRpcError(1, "the arm is moving already");
      move = new AbortController();
      // The connection closes when the caller goes or the bridge dies, and that halts the arm too.
      const halted = AbortSignal.any([move.signal, call.signal]);
      while (degrees !== target && !halted.aborted) {
        degrees = Math.max(degrees - STEP_DEGREES, Math.min(degrees + STEP_DEGREES, target));
        await sleep(STEP_MS);
      }
      move = undefined;
      if (degrees !== target) throw new JsonRpcError(1, `the arm was halted at ${degrees} degrees`);
      return { degrees };
    },
  },
  life.signal,
);

const robot = await bridge({
  id: "arm",
  serve: { port: Number(process.env.REINS_PORT ?? 7780), rtc: false },
  // The cockpit offers "Take control" where there is a drive, so an arm on a fixed base has one that goes nowhere.
  drive: { write() {}, maxLinear: 0, maxAngular: 0 },
  api: { image: process.argv[2] ?? "arm.binpb", sockets: { arm: socket } },
});
console.log(`${robot.url} PIN ${robot.pin}`);
await robot.closed.finally(() => life.abort());
