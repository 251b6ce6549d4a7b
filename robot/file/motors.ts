import type { OpenMotors } from "../adapters/adapter.ts";
import type { Motors } from "../index.ts";
import { parseAddress } from "./address.ts";
import type { RobotFile } from "./schema.ts";

type Context = Parameters<OpenMotors>[1];

/** How to open the file's drive output. Undefined where there is none, or the bridge's own socket is the way. */
export function motorsOf({
  drive,
  lcm,
  ros2,
}: RobotFile): ((context: Context) => Promise<Motors>) | undefined {
  const { scheme, target } = parseAddress(drive?.to ?? "");
  const type = drive?.type;
  if (scheme === "lcm")
    return async (context) =>
      (await import("../adapters/lcm/motors.ts")).openLcmMotors(target, context, { ...lcm, type });
  if (scheme === "jsonrpc")
    return async (context) =>
      (await import("../adapters/jsonrpc/motors.ts")).openJsonRpcMotors(target, context);
  if (scheme === "ros2")
    return async (context) =>
      (await import("../adapters/ros2/motors.ts")).openRos2Motors(target, context, { ...ros2 });
  return undefined;
}
