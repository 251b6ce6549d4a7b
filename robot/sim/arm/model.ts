/** The simulated arm's joints and shapes. Its kinematics, its cameras' pictures and its URDF all come from here. */
import { direction, type Frame, moved, turned, type Vector, WORLD, X, Y, Z } from "./frames.ts";

export const COLOURS = {
  light: [222, 226, 232],
  dark: [58, 63, 72],
  blue: [40, 128, 224],
  red: [226, 58, 48],
  green: [70, 176, 116],
} as const satisfies Record<string, Vector>;

export interface Box {
  frame: Frame;
  size: Vector;
  colour: keyof typeof COLOURS;
}

interface Joint {
  name: string;
  /** How far along the parent's z it sits. At zero, the arm points straight up. */
  offsetM: number;
  axis: Vector;
  min: number;
  max: number;
  /** The link that it carries, which stands on it along z. */
  size: Vector;
  colour: Box["colour"];
}

export const JOINTS: readonly Joint[] = [
  {
    name: "shoulder_pan",
    offsetM: 0.05,
    axis: Z,
    min: -2.8,
    max: 2.8,
    size: [0.08, 0.08, 0.09],
    colour: "blue",
  },
  {
    name: "shoulder_lift",
    offsetM: 0.07,
    axis: Y,
    min: -1,
    max: 1.6,
    size: [0.05, 0.05, 0.32],
    colour: "light",
  },
  { name: "elbow", offsetM: 0.3, axis: Y, min: 0.2, max: 2.6, size: [0.04, 0.06, 0.29], colour: "blue" },
  {
    name: "wrist_pitch",
    offsetM: 0.28,
    axis: Y,
    min: -1,
    max: 2.2,
    size: [0.04, 0.04, 0.05],
    colour: "light",
  },
  {
    name: "wrist_yaw",
    offsetM: 0.05,
    axis: X,
    min: -1.2,
    max: 1.2,
    size: [0.034, 0.034, 0.04],
    colour: "blue",
  },
  { name: "wrist_roll", offsetM: 0.04, axis: Z, min: -3, max: 3, size: [0.03, 0.11, 0.025], colour: "dark" },
];

/** In rad/s. */
export const JOINT_SPEED = 1;
/** The gripper points straight down, above the table. */
export const HOME: readonly number[] = [0, 0.1, 1.6, Math.PI - 1.7, 0, 0];
/** The joint "gripper" is each finger's distance from the middle. */
export const GRIPPER = { name: "gripper", openM: 0.04, speed: 0.08 };
const BASE_SIZE: Vector = [0.14, 0.14, 0.05];
export const FINGER_SIZE: Vector = [0.02, 0.01, 0.06];
/** From the last joint: where the fingers start, and the point between them that a twist moves. */
const PALM_M = 0.025;
export const TOOL_M = 0.07;
/** How far the fingers reach beyond that point. */
export const TIP_M = PALM_M + FINGER_SIZE[2] - TOOL_M;

/** The frame of each joint's link. */
export function linkFrames(angles: readonly number[]): Frame[] {
  let frame = WORLD;
  return JOINTS.map(({ offsetM, axis }, index) => {
    frame = turned(moved(frame, [0, 0, offsetM]), axis, angles[index] as number);
    return frame;
  });
}

/** Between the fingers, which point along its z and open along its y. */
export function toolFrame(angles: readonly number[]): Frame {
  return moved(linkFrames(angles).at(-1) as Frame, [0, 0, TOOL_M]);
}

/** Where each joint is, and the direction that it turns about. */
export function jointAxes(angles: readonly number[]): { origin: Vector; axis: Vector }[] {
  return linkFrames(angles).map((frame, index) => ({
    origin: frame.origin,
    axis: direction(frame, (JOINTS[index] as Joint).axis),
  }));
}

export function armBoxes(angles: readonly number[], gripperM: number): Box[] {
  const frames = linkFrames(angles);
  const standing = (frame: Frame, size: Vector, colour: Box["colour"]): Box => ({
    frame: moved(frame, [0, 0, size[2] / 2]),
    size,
    colour,
  });
  const finger = (side: number): Box => {
    const root = moved(frames.at(-1) as Frame, [0, side * (gripperM + FINGER_SIZE[1] / 2), PALM_M]);
    return standing(root, FINGER_SIZE, "light");
  };
  const links = JOINTS.map(({ size, colour }, index) => standing(frames[index] as Frame, size, colour));
  return [standing(WORLD, BASE_SIZE, "dark"), ...links, finger(1), finger(-1)];
}

function linkXml(name: string, size: Vector, colour: Box["colour"], y = 0): string {
  const rgb = COLOURS[colour].map((value) => (value / 255).toFixed(2)).join(" ");
  return `<link name="${name}"><visual><origin xyz="0 ${y} ${size[2] / 2}"/><geometry><box size="${size.join(" ")}"/></geometry><material name="${colour}"><color rgba="${rgb} 1"/></material></visual></link>`;
}

function jointXml(type: string, parent: string, joint: Omit<Joint, "size" | "colour">, more = ""): string {
  const { name, offsetM, axis, min, max } = joint;
  const speed = type === "prismatic" ? GRIPPER.speed : JOINT_SPEED;
  return `<joint name="${name}" type="${type}"><parent link="${parent}_link"/><child link="${name}_link"/><origin xyz="0 0 ${offsetM}"/><axis xyz="${axis.join(" ")}"/><limit lower="${min}" upper="${max}" velocity="${speed}" effort="20"/>${more}</joint>`;
}

function fingerXml(name: string, side: number, more = ""): string[] {
  const joint = { name, offsetM: PALM_M, axis: [0, side, 0] as const, min: 0, max: GRIPPER.openM };
  return [
    linkXml(`${name}_link`, FINGER_SIZE, "light", (side * FINGER_SIZE[1]) / 2),
    jointXml("prismatic", "wrist_roll", joint, more),
  ];
}

export const URDF = [
  '<robot name="arm">',
  linkXml("base_link", BASE_SIZE, "dark"),
  ...JOINTS.flatMap((joint, index) => [
    linkXml(`${joint.name}_link`, joint.size, joint.colour),
    jointXml("revolute", JOINTS[index - 1]?.name ?? "base", joint),
  ]),
  ...fingerXml(GRIPPER.name, 1),
  ...fingerXml("other_finger", -1, `<mimic joint="${GRIPPER.name}"/>`),
  "</robot>",
].join("\n");
