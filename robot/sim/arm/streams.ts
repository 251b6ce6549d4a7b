import type { StreamOptions } from "../../index.ts";
import { GRIPPER, JOINT_SPEED, JOINTS } from "./model.ts";

/** The simulated arm's command streams. The supervising process guards them, so it loads this file too. */
export const ARM_STREAMS = {
  tool: { kind: "twist", group: "arm" },
  joints: {
    kind: "position",
    group: "arm",
    axes: JOINTS.map(({ name, min, max }) => ({ name, min, max, rate: JOINT_SPEED })),
  },
  gripper: {
    kind: "gripper",
    axes: [{ name: GRIPPER.name, min: 0, max: GRIPPER.openM, rate: GRIPPER.speed }],
  },
} satisfies Record<string, Omit<StreamOptions, "write">>;
