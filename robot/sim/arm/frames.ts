/** Vectors and coordinate frames, in metres. */

export type Vector = readonly [x: number, y: number, z: number];

/** An origin and three unit axes, all in the parent's frame. */
export interface Frame {
  origin: Vector;
  axes: readonly [x: Vector, y: Vector, z: Vector];
}

export const X: Vector = [1, 0, 0];
export const Y: Vector = [0, 1, 0];
export const Z: Vector = [0, 0, 1];
export const WORLD: Frame = { origin: [0, 0, 0], axes: [X, Y, Z] };

export const add = (a: Vector, b: Vector): Vector => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const scale = (a: Vector, by: number): Vector => [a[0] * by, a[1] * by, a[2] * by];
export const subtract = (a: Vector, b: Vector): Vector => add(a, scale(b, -1));
export const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const unit = (a: Vector): Vector => scale(a, 1 / Math.hypot(...a));

export function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/** A direction that is given in the frame, in the frame's parent. */
export function direction({ axes }: Frame, [x, y, z]: Vector): Vector {
  return add(add(scale(axes[0], x), scale(axes[1], y)), scale(axes[2], z));
}

/** A point that is given in the frame, in the frame's parent. */
export function point(frame: Frame, local: Vector): Vector {
  return add(frame.origin, direction(frame, local));
}

/** A point of the parent, as the frame sees it. */
export function seenFrom({ origin, axes }: Frame, place: Vector): Vector {
  const offset = subtract(place, origin);
  return [dot(offset, axes[0]), dot(offset, axes[1]), dot(offset, axes[2])];
}

export function moved(frame: Frame, local: Vector): Frame {
  return { ...frame, origin: point(frame, local) };
}

/** The frame, turned about one of its own directions. */
export function turned(frame: Frame, localAxis: Vector, angle: number): Frame {
  const axis = direction(frame, localAxis);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turn = (v: Vector): Vector =>
    add(add(scale(v, cos), scale(cross(axis, v), sin)), scale(axis, dot(axis, v) * (1 - cos)));
  return { origin: frame.origin, axes: [turn(frame.axes[0]), turn(frame.axes[1]), turn(frame.axes[2])] };
}

/** A camera's frame: x to the right, y down and z ahead. */
export function lookingAt(origin: Vector, target: Vector, up: Vector): Frame {
  const ahead = unit(subtract(target, origin));
  const right = unit(cross(ahead, up));
  return { origin, axes: [right, cross(ahead, right), ahead] };
}
