/** What `reins init` writes under `drive` for the controllers that it found. */
import type { StreamKind } from "../../../protocol/drive/streams.ts";
import { jointsOfUrdf, type UrdfJoint } from "../urdf/joints.ts";
import { type Controller, type Controllers, lastPart, nodeOf } from "./discover-controllers.ts";

/** Slow, for a first try: in rad/s, and in m/s for a joint that slides. */
const FIRST_SPEED = { turning: 0.5, sliding: 0.05 };
/** A joint that turns without end gets one turn each way. */
const FULL_TURN = 6.28;
const GRIPPING = /grip|finger|jaw|knuckle/i;

/** `jointStates` is the topic, if the robot has one. */
export function streamLines({ controllers, urdf }: Controllers, jointStates: string | undefined): string[] {
  if (controllers.length === 0) return [];
  const { joints, root = "base_link" } = jointsOfUrdf(urdf);
  const servos = controllers.filter((each) => kindOf(each) === "twist");
  /** A Servo's group is itself and every controller of the joints that it moves. */
  const groupOf = (controller: Controller): Controller | undefined =>
    servos.find((servo) => {
      const fed = controllers.filter(({ fedBy }) => fedBy.includes(lastPart(nodeOf(servo.address))));
      const moved = fed.flatMap(jointNames);
      return servo === controller || jointNames(controller).some((name) => moved.includes(name));
    });

  const entry = (controller: Controller): string[] => {
    const { address, parameters, inactive } = controller;
    const kind = kindOf(controller);
    const names = jointNames(controller);
    const axes = names.map((name) => axisOf(name, kind, joints.get(name)));
    const servo = groupOf(controller);
    const lines = [`${keyOf(controller)}:`, `  kind: ${kind ?? "position"}`, `  to: "ros2:${address}"`];
    if (servo) lines.push(`  group: ${keyOf(servo)}`);
    if (kind === "twist") {
      const hint = "set Servo's command_in_type to speed_units, or it scales the speeds again";
      const isScaled = parameters["moveit_servo.command_in_type"] !== "speed_units";
      return [...lines, `  frame: ${JSON.stringify(root)}${isScaled ? ` # ${hint}` : ""}`];
    }
    if (kind === "gripper") {
      const slides = joints.get(names[0] ?? "")?.type === "prismatic";
      lines.push(`  closes_at: ${slides ? "min" : "max"} # a guess: change it if Open and Close are swapped`);
      if (Number(parameters.max_effort) > 0) lines.push(`  max_effort: ${parameters.max_effort}`);
    }
    lines.push("  axes:", ...axes.map(({ text }) => `    - ${text}`));
    const obstacle = [
      inactive && "This controller is not active.",
      names.length === 0 && "It did not name its joints.",
      !kind && "It takes neither positions nor velocities, or did not say which.",
      axes.some(({ isWhole }) => !isWhole) && "The URDF does not give the range of each joint.",
      kind !== "velocity" && !jointStates && "Nothing publishes joint states, which a position starts from.",
    ].find(Boolean);
    return obstacle ? [obstacle, ...lines].map((line) => `# ${line}`) : lines;
  };

  const entries = controllers.flatMap(entry);
  const head = [...(jointStates ? [`joint_states: "ros2:${jointStates}"`] : []), "streams:"];
  const isOff = entries.every((line) => line.startsWith("#"));
  return [...head, ...entries.map((line) => `  ${line}`)].map((line) => (isOff ? `# ${line}` : line));
}

function keyOf({ address }: Controller): string {
  return nodeOf(address).slice(1).replaceAll("/", "_").slice(-64) || lastPart(address);
}

function jointNames({ parameters: { joints, joint } }: Controller): string[] {
  return [joints ?? joint ?? []].flat().map(String).filter(Boolean);
}

function kindOf(controller: Controller): StreamKind | undefined {
  const input = lastPart(controller.address);
  if (input === "delta_twist_cmds") return "twist";
  if (input === "gripper_cmd") return "gripper";
  // A forward controller may also pass on efforts, for which a position would be a dangerous number.
  const takes = input === "commands" ? controller.parameters.interface_name : "position";
  if (takes !== "position") return takes === "velocity" ? "velocity" : undefined;
  const [first = "", second = "", ...more] = jointNames(controller);
  if (!second && GRIPPING.test(first + controller.address)) return "gripper";
  return more.length === 0 && /pan|yaw/i.test(first) && /tilt|pitch/i.test(second) ? "head" : "position";
}

function axisOf(
  name: string,
  kind: StreamKind | undefined,
  joint: UrdfJoint | undefined,
): { text: string; isWhole: boolean } {
  const isEndless = joint?.type === "continuous";
  const [min, max] = isEndless
    ? [-FULL_TURN, FULL_TURN]
    : [joint?.lower ?? Number.NaN, joint?.upper ?? Number.NaN];
  const speed = Math.min(
    joint?.velocity || Number.POSITIVE_INFINITY,
    joint?.type === "prismatic" ? FIRST_SPEED.sliding : FIRST_SPEED.turning,
  );
  const named = `name: ${JSON.stringify(name)}`;
  if (kind === "velocity") return { text: `{ ${named}, max: ${speed} }`, isWhole: true };
  const isWhole = min < max;
  const range = isWhole ? `min: ${min}, max: ${max}` : "min: MIN, max: MAX";
  const grips = kind === "position" && GRIPPING.test(name) ? ", grips: true" : "";
  return { text: `{ ${named}, ${range}, rate: ${speed}${grips} }`, isWhole };
}
