import { Direction } from "./gen/reins/v1/channel_pb.ts";
import type { Manifest } from "./gen/reins/v1/manifest_pb.ts";
import type { Panel } from "./layout.ts";

/** The parts of a manifest that panels can show. */
export type Streams = Pick<Manifest, "channels" | "media" | "drive" | "api" | "inspect">;

/** Each kind of panel under its name in a robot file, on the channels that suit it best. */
export function defaultPanels({ channels }: Streams) {
  const shown = channels.filter(({ direction }) => direction === Direction.RX);
  const inputs = channels.filter(({ shared }) => shared);
  const pick = (from: typeof channels, encoding: string, best?: string): string | undefined => {
    const fit = from.filter((channel) => channel.encoding === encoding).map(({ name }) => name);
    return fit.find((name) => name === best) ?? fit[0];
  };
  const pose = pick(shown, "pose.json.v1", "odom");
  const messages = pick(shown, "chat.json.v1", "chat");
  const estimates = inputs.filter(({ name }) => /initial_?pose/i.test(name));
  const goal = pick(
    inputs.filter((input) => !estimates.includes(input)),
    "point.json.v1",
    "goal",
  );
  const scan = pick(shown, "scan.f32.v1", "scan");
  const markers = shown.filter(({ encoding }) => encoding === "markers.json.v1").map(({ name }) => name);
  const cancel = goal && inputs.find(({ name }) => /cancel/i.test(name))?.name;
  // Only an input whose value goes without saying is a button.
  const buttons = inputs
    .filter(({ name, encoding }) => name !== cancel && encoding === "bool.json.v1")
    .map(({ name }) => ({ label: name, channel: name, value: true }));
  return {
    video: { type: "video" },
    map: {
      type: "map2d",
      costmap: pick(shown, "costmap.zlib.v1", "global_costmap"),
      pose,
      path: pick(shown, "path.json.v1", "path"),
      scan,
      goal,
      initial_pose: pick(estimates, "point.json.v1"),
      cancel,
    },
    map3d: {
      type: "map3d",
      cloud: pick(shown, "voxels.zlib.v1"),
      pose,
      scan,
      tf: pick(shown, "frames.json.v1"),
      model: pick(shown, "model.json.v1"),
      joints: pick(shown, "joints.json.v1"),
      markers: markers.length > 0 ? markers : undefined,
    },
    street_map: { type: "street_map", fix: pick(shown, "gps.json.v1", "gps") },
    teleop: { type: "teleop" },
    arm: { type: "arm" },
    buttons: { type: "buttons", buttons },
    chat: { type: "chat", messages, input: messages && pick(inputs, "text.json.v1") },
    stats: { type: "stats", channel: pick(shown, "stats.json.v1") },
    plot: { type: "plot", series: [] },
    channels: { type: "channels" },
    api: { type: "api" },
    log: { type: "log" },
    diagnostics: { type: "diagnostics" },
    explorer: { type: "explorer" },
  } satisfies Record<string, Panel>;
}
