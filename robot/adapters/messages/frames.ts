import type { FrameTree } from "../../index.ts";
import { between, compose, IDENTITY, invert, isNear, pose3dOf, unit } from "./geometry.ts";
import { type Anchor, secondsOf, type TfMessage, type Transform } from "./types.ts";

/** For each frame: a second of a fast odometry, which is longer than any sensor's delay. */
const MAX_SAMPLES = 256;
/** A robot has tens of frames. Past this many, as with a tracker that names each object, the stalest goes. */
const MAX_FRAMES = 4096;
/** A stamp this far before the newest means that the clock was reset, as by a restarted simulator. */
const RESET_S = 2;

interface Edge {
  parent: string;
  kind: "moving" | "static" | "odometry";
  samples: { seconds: number; transform: Transform }[];
  /** It changes when the edge is replaced, and not when it merely moves. */
  version: number;
}

/** tf's tree of frames. It puts data in one fixed frame: the one named, else "map", else the tree's root. */
export class Frames {
  readonly #edges = new Map<string, Edge>();
  readonly #named: string | undefined;
  #hasTf = false;
  #gridFrame: string | undefined;
  #updates = 0;

  constructor(mapFrame?: string) {
    this.#named = mapFrame === undefined ? undefined : clean(mapFrame);
  }

  /** The frame of what the cockpit's map shows, and so of a goal that is clicked on it. */
  get mapFrame(): string {
    if (this.#named) return this.#named;
    if (this.#gridFrame) return this.#fixedFor(this.#gridFrame);
    // Of trees that tf does not join, the largest is the robot's.
    const trees = Map.groupBy(this.#edges.keys(), (frame) => this.#fixedFor(frame));
    return (
      [...trees].sort(([a, inA], [b, inB]) => inB.length - inA.length || a.localeCompare(b))[0]?.[0] ?? "map"
    );
  }

  /** It rises with every change. */
  get updates(): number {
    return this.#updates;
  }

  add({ transforms }: TfMessage, isStatic: boolean): void {
    for (const { header, child_frame_id, transform } of transforms) {
      this.#hasTf = true;
      this.#put(
        header.frame_id,
        child_frame_id,
        isStatic ? "static" : "moving",
        secondsOf(header),
        transform,
      );
    }
  }

  /** An odometry message stands in for a transform that tf does not have. */
  addOdometry(parent: string, child: string, seconds: number, transform: Transform): void {
    if ((this.#edges.get(clean(child))?.kind ?? "odometry") !== "odometry") return;
    this.#put(parent, child, "odometry", seconds, transform);
  }

  /** Everything else must reach a grid's frame from now on, or it would be drawn in the wrong place on it. */
  addGrid(frame: string): void {
    if (!clean(frame) || isMap(this.#gridFrame ?? "")) return;
    this.#gridFrame = clean(frame);
    this.#updates++;
  }

  /** Whether tf ties the frame to the world, and not merely to the robot's body. */
  places(frame: string): boolean {
    const fixed = this.#fixedFor(clean(frame));
    return !isBase(fixed) && (fixed !== clean(frame) || isMap(fixed));
  }

  /** Throws if tf runs and does not know where a sensor is mounted, since its data would be drawn in the wrong place. */
  checkMounted(frameId: string): void {
    const frame = clean(frameId);
    if (!this.#hasTf || !frame || this.#edges.has(frame) || NEEDS_NO_MOUNT.test(frame)) return;
    if (frame === this.mapFrame || this.#edges.values().some(({ parent }) => parent === frame)) return;
    throw noTransform(frame, this.mapFrame);
  }

  /** From the frame to the fixed frame at that time, or at the newest for 0. Throws if tf runs and has no way there. */
  lookup(frameId: string, seconds: number): Transform {
    const transform = this.find({ frame: frameId, seconds });
    if (!transform) throw noTransform(clean(frameId), this.mapFrame);
    return transform;
  }

  /** Like `lookup`, with undefined where that throws. */
  find({ frame: frameId, seconds }: Anchor): Transform | undefined {
    const frame = clean(frameId);
    if (!frame) return IDENTITY;
    const fixed = this.#fixedFor(frame);
    const wanted = this.#named ?? (this.#hasTf && this.#gridFrame ? this.#fixedFor(this.#gridFrame) : fixed);
    if (wanted !== fixed) return undefined;
    if (frame === fixed) return IDENTITY;
    return compose(invert(this.#toRoot(fixed, seconds)), this.#toRoot(frame, seconds));
  }

  /** From a frame to the robot's base at that time. Unless named, the base is base_footprint or base_link. */
  toBase(frameId: string, seconds: number, baseId?: string): Transform {
    const lineage = this.#lineage(clean(frameId));
    const [frame, root] = [lineage[0] as string, lineage.at(-1)];
    const isJoined = (name: string): boolean => this.#lineage(name).at(-1) === root;
    // A sensor has the base among its ancestors, and a frame of the world has it among its descendants.
    const base = baseId
      ? clean(baseId)
      : (lineage.findLast(isBase) ?? this.#edges.keys().filter(isBase).filter(isJoined).toArray().sort()[0]);
    if (!frame) return IDENTITY;
    if (base === undefined || !isJoined(base)) throw noTransform(frame, base ?? "base_link");
    return compose(invert(this.#toRoot(base, seconds)), this.#toRoot(frame, seconds));
  }

  /** Whether no transform of the anchor's time has been dropped to make room for newer ones. */
  remembers({ frame, seconds }: Anchor): boolean {
    return this.#lineage(clean(frame)).every((name) => {
      const { samples = [] } = this.#edges.get(name) ?? {};
      return seconds === 0 || samples.length < MAX_SAMPLES || seconds >= (samples[0]?.seconds ?? 0);
    });
  }

  /** Text that changes when the frame is joined to the map in another way, and not when it merely moves. */
  route(frameId: string): string {
    const frame = clean(frameId);
    const versions = this.#lineage(frame).map((name) => this.#edges.get(name)?.version);
    return [this.#fixedFor(frame), this.find({ frame, seconds: 0 }) !== undefined, ...versions].join();
  }

  /** Every frame where it is now. */
  tree(): FrameTree {
    const fixed = this.mapFrame;
    const names = new Set([...this.#edges].flatMap(([child, { parent }]) => [parent, child]));
    const frames = [...names].sort().map((name) => {
      const transform = this.#fixedFor(name) === fixed ? this.find({ frame: name, seconds: 0 }) : undefined;
      return { name, parent: this.#edges.get(name)?.parent, pose: transform && pose3dOf(transform) };
    });
    return { fixed, frames };
  }

  #put(parentId: string, childId: string, kind: Edge["kind"], seconds: number, given: Transform): void {
    const [parent, child] = [clean(parentId), clean(childId)];
    const sound = [given.translation, given.rotation].every((part) =>
      Object.values(part).every(Number.isFinite),
    );
    if (!sound || !parent || !child || this.#lineage(parent).includes(child)) return;
    const old = this.#edges.get(child);
    const goesOn = old?.parent === parent && old.kind === kind && kind !== "static";
    const samples = goesOn && seconds > (old.samples.at(-1)?.seconds ?? 0) - RESET_S ? old.samples : [];
    const transform = { translation: given.translation, rotation: unit(given.rotation) };
    const repeated = old?.parent === parent && old.kind === "static" && isNear(sampleAt(old, 0), transform);
    this.#updates++;
    const version = old && (repeated || samples === old.samples) ? old.version : this.#updates;
    samples.splice(samples.findLastIndex((sample) => sample.seconds <= seconds) + 1, 0, {
      seconds,
      transform,
    });
    if (samples.length > MAX_SAMPLES) samples.shift();
    this.#edges.delete(child);
    this.#edges.set(child, { parent, kind, samples, version });
    if (this.#edges.size <= MAX_FRAMES) return;
    const stalest = this.#edges.entries().find(([, edge]) => edge.kind !== "static")?.[0];
    this.#edges.delete(stalest ?? child);
  }

  /** The frame and its ancestors. */
  #lineage(frame: string): string[] {
    const lineage = [frame];
    for (let edge = this.#edges.get(frame); edge; edge = this.#edges.get(edge.parent))
      lineage.push(edge.parent);
    return lineage;
  }

  #fixedFor(frame: string): string {
    const lineage = this.#lineage(frame);
    const root = lineage.at(-1) as string;
    if (this.#named && this.#lineage(this.#named).at(-1) === root) return this.#named;
    return lineage.find(isMap) ?? root;
  }

  #toRoot(frame: string, seconds: number): Transform {
    let total = IDENTITY;
    for (let edge = this.#edges.get(frame); edge; edge = this.#edges.get(edge.parent)) {
      total = compose(sampleAt(edge, seconds), total);
    }
    return total;
  }
}

/** ROS 1 wrote frames with a leading slash, and bridged robots still do. */
const clean = (frame: string): string => frame.replace(/^\//, "");
const isMap = (frame: string): boolean => /(^|\/)map$/.test(frame);
const isBase = (frame: string): boolean => /(^|\/)base_(link|footprint)$/.test(frame);

const NEEDS_NO_MOUNT = /(^|\/)(map|odom|world|base_link|base_footprint)$/;

function noTransform(from: string, to: string): Error {
  return new Error(`tf has no transform from "${from}" to "${to}" yet`);
}

function sampleAt({ samples }: Edge, seconds: number): Transform {
  const index =
    seconds === 0 ? samples.length - 1 : samples.findLastIndex((sample) => sample.seconds <= seconds);
  const [before, after] = [samples[index], samples[index + 1]];
  if (!before || !after) return (before ?? after)?.transform ?? IDENTITY;
  return between(
    before.transform,
    after.transform,
    (seconds - before.seconds) / (after.seconds - before.seconds),
  );
}
