import { add, type Frame, point, scale, seenFrom, turned, type Vector, WORLD, Z } from "./frames.ts";
import { FINGER_SIZE, TIP_M } from "./model.ts";

export const BLOCK_M = 0.04;
const HALF_M = BLOCK_M / 2;
const START: Vector = [0.4, 0, HALF_M];
const GRAVITY = 9.8;
/** The fingers hold the block only with this much of them beside it. */
const MIN_OVERLAP_M = 0.004;

/** The place to put the block: a square on the table. */
export const PAD = { x: 0.34, y: -0.16, sideM: 0.1 };

type State = { kind: "loose"; fallSpeed: number } | { kind: "held"; offset: Vector; yawFromTool: number };

/** A cube that fingers push aside or grip, and that falls when they let go. It always stays upright. */
export class Block {
  centre = START;
  yaw = 0;
  #state: State = { kind: "loose", fallSpeed: 0 };

  get held(): boolean {
    return this.#state.kind === "held";
  }

  get frame(): Frame {
    return turned({ ...WORLD, origin: this.centre }, Z, this.yaw);
  }

  get isOnPad(): boolean {
    const [x, y, z] = this.centre;
    return !this.held && z <= HALF_M && Math.max(Math.abs(x - PAD.x), Math.abs(y - PAD.y)) <= PAD.sideM / 2;
  }

  /** The height of its underside if the tool were there. Infinite unless it is held. */
  clearance(tool: Frame): number {
    return this.#state.kind === "held"
      ? point(tool, this.#state.offset)[2] - HALF_M
      : Number.POSITIVE_INFINITY;
  }

  /** The fingers move from one opening to another. Returns the opening that the block leaves them. */
  advance(seconds: number, tool: Frame, fromM: number, toM: number): number {
    if (this.#state.kind === "held" && toM > HALF_M) this.#state = { kind: "loose", fallSpeed: 0 };
    if (this.#state.kind === "held") {
      this.centre = point(tool, this.#state.offset);
      this.yaw = yawOf(tool) + this.#state.yawFromTool;
      return HALF_M;
    }
    this.#state.fallSpeed = this.centre[2] > HALF_M ? this.#state.fallSpeed + GRAVITY * seconds : 0;
    const [x, y, z] = this.centre;
    this.centre = [x, y, Math.max(HALF_M, z - this.#state.fallSpeed * seconds)];
    return this.#meetFingers(tool, fromM, toM);
  }

  #meetFingers(tool: Frame, fromM: number, toM: number): number {
    const [x, y, z] = seenFrom(tool, this.centre);
    const besideFingers =
      Math.abs(x) < HALF_M + FINGER_SIZE[0] / 2 - MIN_OVERLAP_M &&
      z < TIP_M + HALF_M - MIN_OVERLAP_M &&
      z > TIP_M - FINGER_SIZE[2];
    if (!besideFingers) return toM;
    const isBetween = fromM >= HALF_M && Math.abs(y) < fromM;
    const opening = isBetween ? Math.max(toM, HALF_M) : toM;
    const distance = isBetween
      ? Math.min(Math.abs(y), opening - HALF_M)
      : Math.max(Math.abs(y), opening + FINGER_SIZE[1] + HALF_M);
    const [pushX, pushY] = scale(tool.axes[1], (y < 0 ? -distance : distance) - y);
    this.centre = add(this.centre, [pushX, pushY, 0]);
    if (isBetween && toM < HALF_M) {
      // The fingers turn it until two of its faces lie flat against them.
      const quarters = Math.round((this.yaw - yawOf(tool)) / (Math.PI / 2));
      this.#state = {
        kind: "held",
        offset: seenFrom(tool, this.centre),
        yawFromTool: (quarters * Math.PI) / 2,
      };
    }
    return opening;
  }
}

/** The direction in which the fingers open, seen from above. */
function yawOf({ axes }: Frame): number {
  return Math.atan2(axes[1][1], axes[1][0]);
}
