import { Code, ConnectError } from "@connectrpc/connect";
import type { Obstacles } from "../../../protocol/gen/reins/v1/bridge_pb.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { Pose3d, Robot } from "../../index.ts";

/** Hands a program's reading to the obstacle guard. `fileMount` stands in where the program gives no mount. */
export async function giveObstacles(
  robot: Robot,
  given: Obstacles,
  fileMount: Pose3d | undefined,
): Promise<void> {
  const { name, reading, ageMs } = given;
  try {
    if (!reading.case) throw new Error("give a scan or points");
    const mount = given.mount.length > 0 ? (given.mount as Pose3d) : fileMount;
    const data = reading.case === "scan" ? reading.value : { points: floatsOf(reading.value) };
    await robot.drive.obstacles({ ...data, name, mount, captureMs: monotonicMs() - ageMs });
  } catch (error) {
    throw ConnectError.from(error, Code.InvalidArgument);
  }
}

function floatsOf(bytes: Uint8Array): Float32Array {
  if (bytes.length % 12 !== 0) throw new Error(`points take 12 bytes each, and ${bytes.length} were given`);
  // The copy is aligned, which a part of a message need not be.
  return new Float32Array(new Uint8Array(bytes).buffer);
}
