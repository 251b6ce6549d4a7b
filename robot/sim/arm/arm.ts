import { Block } from "./block.ts";
import { type Frame, point } from "./frames.ts";
import { GRIPPER, HOME, JOINT_SPEED, JOINTS, TIP_M, toolFrame } from "./model.ts";
import { jointVelocities } from "./servo.ts";

const STEP_S = 0.005;
/** The motors are quicker than the streams' rates, so that they keep up. */
const HEADROOM = 1.5;
/** A twist's descent ends this far above the table, and the rest of the twist goes on. */
const LANDED_M = 0.002;

type Control =
  { kind: "positions"; targets: readonly number[] } | { kind: "twist"; twist: readonly number[] };

/** A six-joint arm on a table, with a gripper and a block. It follows joint positions or its tool's twist. */
export class Arm {
  angles = HOME;
  gripperM = GRIPPER.openM;
  block = new Block();
  #gripperTargetM = GRIPPER.openM;
  #control: Control = { kind: "positions", targets: HOME };

  get tool(): Frame {
    return toolFrame(this.angles);
  }

  get joints(): Record<string, number> {
    const entries = JOINTS.map(({ name }, index) => [name, this.angles[index]]);
    return { ...Object.fromEntries(entries), [GRIPPER.name]: this.gripperM };
  }

  moveJoints(targets: readonly number[]): void {
    this.#control = { kind: "positions", targets };
  }

  moveTool(twist: readonly number[]): void {
    this.#control = { kind: "twist", twist };
  }

  moveGripper(targetM: number): void {
    this.#gripperTargetM = targetM;
  }

  advance(seconds: number): void {
    const steps = Math.ceil(seconds / STEP_S);
    for (let step = 0; step < steps; step++) this.#step(seconds / steps);
  }

  #step(seconds: number): void {
    const next = this.#nextAngles(seconds);
    const inRange = JOINTS.every(({ min, max }, index) => {
      const angle = next[index] as number;
      return angle >= min && angle <= max;
    });
    if (inRange && this.#clearance(next) >= Math.min(0, this.#clearance(this.angles))) this.angles = next;
    const opening = towards(this.gripperM, this.#gripperTargetM, GRIPPER.speed * HEADROOM * seconds);
    this.gripperM = this.block.advance(seconds, this.tool, this.gripperM, opening);
  }

  #nextAngles(seconds: number): readonly number[] {
    const control = this.#control;
    const most = JOINT_SPEED * HEADROOM * seconds;
    if (control.kind === "positions")
      return this.angles.map((angle, index) => towards(angle, control.targets[index] as number, most));
    if (control.twist.every((value) => value === 0)) return this.angles;
    const landed = this.#clearance(this.angles) < LANDED_M;
    const twist = control.twist.map((value, index) => (index === 2 && landed ? Math.max(0, value) : value));
    const changes = jointVelocities(this.angles, twist).map((velocity) => velocity * seconds);
    // All joints slow down alike, so that the tool keeps its direction.
    const share = Math.min(1, most / Math.max(...changes.map(Math.abs)));
    return this.angles.map((angle, index) => angle + share * (changes[index] as number));
  }

  /** How far the fingertips, or the block in them, are above the table. */
  #clearance(angles: readonly number[]): number {
    const tool = toolFrame(angles);
    const tips = [1, -1].map((side) => point(tool, [0, side * this.gripperM, TIP_M])[2]);
    return Math.min(...tips, this.block.clearance(tool));
  }
}

function towards(from: number, to: number, most: number): number {
  return Math.abs(to - from) <= most ? to : from + Math.sign(to - from) * most;
}
