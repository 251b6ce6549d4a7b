import type { Arm } from "./arm.ts";
import { BLOCK_M, PAD } from "./block.ts";
import {
  direction,
  dot,
  type Frame,
  lookingAt,
  point,
  scale,
  subtract,
  unit,
  type Vector,
  Z,
} from "./frames.ts";
import { armBoxes, type Box, COLOURS } from "./model.ts";
import { Picture } from "./picture.ts";

export const TABLE = { x: [-0.2, 0.7], y: [-0.5, 0.5] } as const;
const TILE_M = 0.1;
const TILES: readonly Vector[] = [
  [196, 172, 136],
  [184, 160, 124],
];
const SHADOW: Vector = [138, 118, 92];
const ROOM: Vector = [38, 44, 54];
const LIGHT = unit([-0.35, -0.5, 0.8]);

/** Both look from behind, so that the key for forward leads away and the key for left leads left. */
export const CAMERAS = {
  scene: { fieldOfViewRad: 0.8, frame: () => lookingAt([-0.14, -0.34, 0.72], [0.3, -0.02, 0.12], Z) },
  wrist: {
    fieldOfViewRad: 1.1,
    frame: ({ tool }: Arm) =>
      lookingAt(point(tool, [-0.06, 0, -0.085]), point(tool, [-0.03, 0, 0.06]), direction(tool, [-1, 0, 0])),
  },
} satisfies Record<string, { fieldOfViewRad: number; frame(arm: Arm): Frame }>;

/** RGBA, in a buffer of its own. */
export function render(arm: Arm, name: keyof typeof CAMERAS, width: number, height: number): Uint8Array {
  const camera = CAMERAS[name].frame(arm);
  const picture = new Picture(width, height, camera, CAMERAS[name].fieldOfViewRad, ROOM);
  for (let column = 0; column < Math.round((TABLE.x[1] - TABLE.x[0]) / TILE_M); column++) {
    for (let row = 0; row < Math.round((TABLE.y[1] - TABLE.y[0]) / TILE_M); row++) {
      const tile = square(TABLE.x[0] + (column + 0.5) * TILE_M, TABLE.y[0] + (row + 0.5) * TILE_M, TILE_M);
      picture.paint(tile, TILES[(column + row) % 2] as Vector);
    }
  }
  picture.paint(square(PAD.x, PAD.y, PAD.sideM), COLOURS.green);

  const block: Box = { frame: arm.block.frame, size: [BLOCK_M, BLOCK_M, BLOCK_M], colour: "red" };
  const distance = ({ frame }: Box): number => Math.hypot(...subtract(frame.origin, camera.origin));
  const faces = [...armBoxes(arm.angles, arm.gripperM), block]
    .sort((a, b) => distance(b) - distance(a))
    .flatMap(facesOf);
  // Shadows fall straight down, which shows a driver what the gripper is above.
  for (const { corners, normal } of faces) {
    if (normal[2] > 0)
      picture.paint(
        corners.map(([x, y]) => [x, y, 0]),
        SHADOW,
      );
  }
  for (const { corners, normal, colour } of faces) {
    if (dot(normal, subtract(camera.origin, corners[0] as Vector)) > 0)
      picture.paint(corners, scale(COLOURS[colour], 0.72 + 0.28 * dot(normal, LIGHT)));
  }
  return new Uint8Array(picture.pixels.buffer);
}

const AROUND = [
  [-1, -1],
  [1, -1],
  [1, 1],
  [-1, 1],
] as const;

function square(x: number, y: number, sideM: number): Vector[] {
  return AROUND.map(([u, v]) => [x + (u * sideM) / 2, y + (v * sideM) / 2, 0]);
}

function facesOf({
  frame,
  size,
  colour,
}: Box): { corners: Vector[]; normal: Vector; colour: Box["colour"] }[] {
  return frame.axes.flatMap((axis, index) =>
    [1, -1].map((side) => {
      const corners = AROUND.map(([u, v]) => {
        const at = (along: number): number =>
          (([side, u, v][(along + 3 - index) % 3] as number) * (size[along] as number)) / 2;
        return point(frame, [at(0), at(1), at(2)]);
      });
      return { corners, normal: scale(axis, side), colour };
    }),
  );
}
