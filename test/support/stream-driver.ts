import { connect } from "../../web/sdk/index.ts";
import { defer } from "./cleanup.ts";
import { eventually } from "./eventually.ts";

/** Takes control of a running `reins` with the SDK, as a program would. */
export async function driveStreams({ url, pin }) {
  const robot = await eventually(() => connect({ url, pin, name: "Ada" }), 60_000);
  defer(() => robot.close());
  await eventually(() => robot.drive.take({ blind: true }));
  /** Holds the values until the check passes. A controller or the joint states may come late, and a refusal needs a fresh press. */
  const hold = (name, values, check) =>
    eventually(async () => {
      robot.drive.stream(name, undefined);
      robot.drive.stream(name, values);
      await eventually(check, 3000);
    }, 40_000);
  return { robot, drive: robot.drive, hold };
}
