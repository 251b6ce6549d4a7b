import { MAX_STREAM_VALUES } from "../../protocol/drive/protocol.ts";
import {
  type Axis,
  isVelocity,
  STREAM_KINDS,
  type StreamKind,
  type StreamSpec,
  TWIST_AXES,
} from "../../protocol/drive/streams.ts";
import { SettingError } from "./ranges.ts";

/** With `MAX_STREAM_VALUES` axes in all, the status of this many streams fits a beacon's one packet. */
const MAX_STREAMS = 16;
/** A twist's defaults are slow enough to work beside: m/s along its first three axes, and rad/s about them. */
const TWIST_SPEED = { linear: 0.1, angular: 0.5 };
/** By default a velocity takes this long from rest to its limit. */
const RAMP_S = 0.25;

export interface StreamSettings {
  kind: StreamKind;
  /** A twist has all six by default. Only a position needs `rate`, and only a twist can do without a range. */
  axes?: readonly (Pick<Axis, "name"> & Partial<Axis>)[];
  /** Streams of one group move the same joints, so only one of them runs at a time. */
  group?: string;
  /** For a gripper: the end of its range at which it is closed. "min" by default. */
  closesAt?: "min" | "max";
}

export function streamError(path: readonly (string | number)[], problem: string): SettingError {
  const keys = ["streams", ...path.map(String)];
  return new SettingError(keys, problem, `drive.${keys.join(".")}: ${problem}`);
}

export function checkStreamName(name: string): void {
  if (/^[\w./-]{1,64}$/.test(name)) return;
  const problem = `${JSON.stringify(name)} is no stream name: use up to 64 letters, digits and _ . / -`;
  throw streamError([], problem);
}

/** Fills in the defaults. It throws on a stream that would have no limit, or that a stop could not bring to rest. */
export function streamSpecs(streams: Record<string, StreamSettings>): StreamSpec[] {
  const specs = Object.entries(streams).map(([name, settings]) => specOf(name, settings));
  const axes = specs.flatMap((spec) => spec.axes).length;
  if (specs.length > MAX_STREAMS || axes > MAX_STREAM_VALUES) {
    const most = `at most ${MAX_STREAMS} streams with ${MAX_STREAM_VALUES} axes in all`;
    throw streamError([], `a robot has ${most}, not ${specs.length} with ${axes}`);
  }
  return specs;
}

function specOf(name: string, { kind, axes, group = "", closesAt }: StreamSettings): StreamSpec {
  checkStreamName(name);
  if (!STREAM_KINDS.includes(kind))
    throw streamError([name, "kind"], `choose from ${STREAM_KINDS.join(", ")}`);
  const given = axes ?? (kind === "twist" ? TWIST_AXES.map((axis) => ({ name: axis })) : []);
  if (given.length === 0) throw streamError([name, "axes"], "list the joints that it moves");
  if (kind === "head" && given.length !== 2)
    throw streamError([name, "axes"], "a head has two axes: pan, then tilt");
  if (kind === "gripper" && given.length !== 1)
    throw streamError([name, "axes"], "a gripper has one axis: the joint that is driven");
  const checked = given.map((axis, index) => {
    const fail = (problem: string): never => {
      throw streamError([name, "axes", index], problem);
    };
    if (given.findIndex((other) => other.name === axis.name) < index) fail(`"${axis.name}" is listed twice`);
    return axisOf(kind, axis, fail);
  });
  return { name, kind, axes: checked, group, closesAtMax: closesAt === "max" };
}

function axisOf(
  kind: StreamKind,
  given: Pick<Axis, "name"> & Partial<Axis>,
  fail: (problem: string) => never,
): Axis {
  const { name } = given;
  let speed = Number.NaN;
  if (kind === "twist") {
    const index = (TWIST_AXES as readonly string[]).indexOf(name);
    if (index < 0) fail(`a twist has no axis "${name}". Choose from ${TWIST_AXES.join(", ")}`);
    speed = index < 3 ? TWIST_SPEED.linear : TWIST_SPEED.angular;
  }
  const velocity = isVelocity(kind);
  const max = given.max ?? speed;
  const min = given.min ?? (velocity ? -max : Number.NaN);
  if (!([min, max].every(Number.isFinite) && min < max)) fail(`give "${name}" a min and a max above it`);
  if (velocity && (min > 0 || max < 0)) fail(`the range of "${name}" must include zero, which a stop sends`);
  const rate = given.rate ?? (velocity ? Math.max(max, -min) / RAMP_S : Number.NaN);
  if (!(Number.isFinite(rate) && rate > 0))
    fail(`give "${name}" a rate above zero: the most by which it changes in a second`);
  if (velocity && given.grips) fail(`"${name}" cannot grip: only a position keeps its force through a stop`);
  return { name, min, max, rate, grips: kind === "gripper" || given.grips };
}
