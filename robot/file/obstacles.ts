/** A robot file's `drive.obstacles`. */
import type { Log } from "../../util/log.ts";
import type { Adapter } from "../adapters/adapter.ts";
import type { Pose3d, Robot } from "../index.ts";
import { addressProblem } from "./address.ts";
import { poseOfMount } from "./mount.ts";
import type { Findings } from "./problems.ts";
import type { RobotFile } from "./schema.ts";

/** tf can come a moment after the first reading, so a problem is logged only once it has lasted. */
const PATIENCE_MS = 2000;

export function judgeObstacles({ drive }: RobotFile, found: Findings): void {
  if (!drive?.obstacles) return;
  const { from = [], mount } = drive.obstacles;
  const at = ["drive", "obstacles", "from"];
  if (from.length === 0) found.error(at, "is missing: give the address of a scan or a cloud");
  if (from.length > 8) found.error(at, "takes at most 8 sensors");
  for (const address of from)
    found.error(at, address.includes("*") ? "takes no *" : addressProblem(address, "signal"));
  if (mount && from.length > 1)
    found.error(["drive", "obstacles", "mount"], "is for a single sensor: several need tf");
}

export function mountOf({ drive }: RobotFile): Pose3d | undefined {
  return drive?.obstacles?.mount && poseOfMount(drive.obstacles.mount);
}

export function followObstacles(
  robot: Robot,
  file: RobotFile,
  at: (address: string) => [Adapter | undefined, string],
  log: Log,
): void {
  for (const name of file.drive?.obstacles?.from ?? []) {
    const [adapter, target] = at(name);
    let trouble: { problem: string; sinceMs: number; logged: boolean } | undefined;
    // A program on the socket names its own sensors.
    if (!adapter?.obstacles) continue;
    // An empty reading of long ago makes a sensor that never starts count as silent.
    void robot.drive.obstacles({ name, points: [], captureMs: -Number.MAX_SAFE_INTEGER });
    adapter.obstacles(target, {
      mount: mountOf(file),
      baseFrame: file.drive?.obstacles?.baseFrame,
      take: (reading) => robot.drive.obstacles({ ...reading, name }),
      explain(problem) {
        if (problem !== trouble?.problem) trouble = { problem, sinceMs: performance.now(), logged: false };
        if (!problem || trouble.logged || performance.now() - trouble.sinceMs < PATIENCE_MS) return;
        trouble.logged = true;
        log.warn(`the obstacle guard cannot use ${name}: ${problem}`);
      },
    });
  }
}
