/** The footprint that Nav2 has been given, for `reins init`. */
import { distanceTo, type FootprintSetting, footprintOf } from "../../../protocol/drive/footprint.ts";
import { pause, within } from "../../../util/async/lifetime.ts";
import { driveSettings } from "../../safety/settings.ts";
import { apply } from "../messages/geometry.ts";
import { type Header, secondsOf, type Vector } from "../messages/types.ts";
import { Parameters } from "./inspect/parameters.ts";
import type { MessageType } from "./message-type.ts";
import type { Relay } from "./relay.ts";
import { subscribe } from "./subscribe.ts";
import { Tf } from "./tf.ts";

/** A costmap publishes its footprint with each update, once a second at the slowest. */
const PUBLISHED_MS = 3500;
/** Nav2 draws a round robot as a polygon with this many corners. */
const ROUND_CORNERS = 16;

export interface FoundFootprint {
  footprint: FootprintSetting;
  /** The node or topic that gave it. */
  from: string;
  baseFrame?: string;
}

/** From a costmap's parameters, or else from its published footprint. The local costmap comes first. */
export async function discoverFootprint(
  relay: Relay,
  inside: string,
  signal: AbortSignal,
): Promise<FoundFootprint | undefined> {
  const { services = {}, topics = {} } = relay.graph.get() ?? {};
  const first = (names: object, end: RegExp): string | undefined =>
    Object.keys(names)
      .filter((name) => name.startsWith(inside) && end.test(name))
      .sort((a, b) => Number(b.includes("local_")) - Number(a.includes("local_")) || a.localeCompare(b))[0];
  const node = first(services, /costmap\/get_parameters$/)?.replace(/\/get_parameters$/, "");
  const topic = first(topics, /\/published_footprint$/);
  // A node that does not answer, or a footprint that the guard would refuse, is as good as none.
  const found = node && (await fromParameters(relay, node, signal).catch(() => undefined));
  return found || (topic ? fromTopic(relay, topic, signal) : undefined);
}

async function fromParameters(relay: Relay, node: string, signal: AbortSignal): Promise<FoundFootprint> {
  const parameters = await new Parameters(relay, signal).list(node);
  const setting = (wanted: string): unknown => parameters.find(({ name }) => name === wanted)?.value;
  // Nav2 writes numbers such as ".5" and "+1", which JSON would refuse.
  const numbers = (String(setting("footprint") ?? "").match(/[-+.\de]+/gi) ?? []).map(Number);
  const corners = numbers.flatMap((x, index) =>
    index % 2 ? [] : [[x, numbers[index + 1] as number] as const],
  );
  const footprint = corners.length > 0 ? corners : Number(setting("robot_radius"));
  driveSettings({ footprint });
  return { footprint, from: node, baseFrame: setting("robot_base_frame") as string | undefined };
}

/** It is published where the robot stands, so tf takes it back to the base. */
async function fromTopic(
  relay: Relay,
  topic: string,
  signal: AbortSignal,
): Promise<FoundFootprint | undefined> {
  const life = within(signal);
  const tf = new Tf(relay, undefined);
  let found: FoundFootprint | undefined;
  const reader = ({ decode }: MessageType) => ({
    depth: 1,
    take(data: Buffer): void {
      const { header, polygon } = decode<{ header: Header; polygon: { points: Vector[] } }>(data);
      try {
        const toBase = tf.frames.toBase(header.frame_id, secondsOf(header));
        const footprint = simplified(polygon.points.map((point) => apply(toBase, point)));
        driveSettings({ footprint });
        if (distanceTo(footprintOf(footprint), 0, 0) < 0) found = { footprint, from: topic };
      } catch {
        // tf may not have come yet, and the next message gets another try.
      }
      if (found) life.abort();
    },
  });
  tf.use(topic, life.signal);
  subscribe(relay, { topic, reader }, life.signal);
  await pause(PUBLISHED_MS, life.signal);
  life.abort();
  return found;
}

function simplified(corners: Vector[]): FootprintSetting {
  const toMm = (metres: number): number => Math.round(metres * 1000) / 1000 + 0;
  const radii = corners.map(({ x, y }) => Math.hypot(x, y));
  const isRound = corners.length === ROUND_CORNERS && Math.max(...radii) - Math.min(...radii) < 0.02;
  return isRound ? toMm(Math.max(...radii)) : corners.map(({ x, y }) => [toMm(x), toMm(y)] as const);
}

/** The lines under `drive`. They are comments unless there is both a scan and a footprint. */
export function guardLines(
  sensor: { name: string; isScan: boolean } | undefined,
  found?: FoundFootprint,
): string[] {
  const footprint =
    found && `footprint: ${JSON.stringify(found.footprint).replaceAll(",", ", ")} # from ${found.from}`;
  if (!sensor) return footprint ? [footprint] : [];
  const baseFrame = found?.baseFrame ? `, base_frame: ${JSON.stringify(found.baseFrame)}` : "";
  const obstacles = `obstacles: { from: "ros2:${sensor.name}"${baseFrame} } # the robot stops short of what this sees`;
  const braking = "braking: 1 # m/s²: no more than the base manages when loaded";
  if (!footprint)
    return ["# footprint: 0.3 # m: your robot's radius, or its corners", `# ${braking}`, `# ${obstacles}`];
  // A cloud also holds the floor, so its heights need checking first.
  return [footprint, braking, sensor.isScan ? obstacles : `# ${obstacles}; check min_height first`];
}
