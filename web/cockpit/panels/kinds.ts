import { type ComponentType, lazy } from "react";
import { defaultPanels, type Layout, type Panel, permissionsOf, type Robot } from "../../sdk/index.ts";
import { Console } from "../drawer/console.tsx";
import { isGroup } from "../layout/tree.ts";
import { recordTrack } from "../street-map/history.ts";
import { recordChat } from "./chat/history.ts";
import { recordSeries } from "./plot/history.ts";
import { Teleop } from "./teleop/teleop.tsx";
import { Video } from "./video.tsx";

type Names = (string | undefined)[];

interface PanelKind<P extends Panel> {
  title: string;
  /** Lazy, so that it loads when first shown, unless the first screen needs it. `onChange` saves new settings. */
  Component: ComponentType<{ panel: P; onChange(panel: P): void }>;
  /** The entries for "Add panel". None when the robot has nothing to show in it, or the session may not use it. */
  offer(robot: Robot): P[];
  /** For the panel's badge: the channels that should keep coming, and those that may rightly be silent. */
  channels?(panel: P): { steady?: Names; occasional?: Names };
  /** Keeps up the panel's history, also while it is out of sight, until the returned function is called. */
  record?(robot: Robot, panel: P, wasShown: boolean): (() => void) | undefined;
}

const defaults = ({ manifest }: Robot) => defaultPanels(manifest.get());
const onlyIf = <P>(condition: unknown, panel: P): P[] => (condition ? [panel] : []);

/** Every kind of panel, in the order of "Add panel" and of a phone's tabs. */
export const PANEL_KINDS: { [Type in Panel["type"]]: PanelKind<Panel & { type: Type }> } = {
  teleop: {
    title: "Drive",
    Component: Teleop,
    offer: ({ manifest }) => onlyIf(manifest.get().drive?.noBase === false, { type: "teleop" }),
  },
  arm: {
    title: "Arm",
    Component: lazy(async () => ({ default: (await import("./arm/arm.tsx")).Arm })),
    offer: ({ manifest }) => onlyIf(manifest.get().drive?.streamOffers.length, { type: "arm" }),
  },
  video: {
    title: "Camera",
    Component: Video,
    offer: ({ manifest }) =>
      manifest.get().media?.cameras.map(({ name }) => ({ type: "video", camera: name })) ?? [],
  },
  map2d: {
    title: "Map",
    Component: lazy(async () => ({ default: (await import("./map/map.tsx")).MapPanel })),
    offer(robot) {
      const { map } = defaults(robot);
      return onlyIf(map.costmap ?? map.pose ?? map.path ?? map.scan, map);
    },
    channels: ({ pose, scan, costmap, path }) => ({ steady: [pose, scan], occasional: [costmap, path] }),
  },
  map3d: {
    title: "3D",
    Component: lazy(() => import("./voxels/voxels.tsx")),
    offer(robot) {
      const { map3d } = defaults(robot);
      return onlyIf(map3d.cloud ?? map3d.model ?? map3d.tf ?? map3d.markers ?? map3d.scan, map3d);
    },
    channels: ({ pose, joints, cloud, tf, model }) => ({
      steady: [pose, joints],
      occasional: [cloud, tf, model],
    }),
  },
  street_map: {
    title: "Streets",
    Component: lazy(() => import("../street-map/panel.tsx")),
    offer: (robot) => onlyIf(defaults(robot).street_map.fix, defaults(robot).street_map),
    channels: ({ fix }) => ({ occasional: [fix] }),
    record: (robot, { fix }) => (fix ? recordTrack(robot, fix) : undefined),
  },
  buttons: {
    title: "Actions",
    Component: lazy(async () => ({ default: (await import("./buttons.tsx")).Buttons })),
    offer(robot) {
      const { buttons } = defaults(robot);
      return onlyIf(buttons.buttons.length, buttons);
    },
  },
  chat: {
    title: "Chat",
    Component: lazy(async () => ({ default: (await import("./chat/chat.tsx")).Chat })),
    offer(robot) {
      const { chat } = defaults(robot);
      return onlyIf(chat.messages, chat);
    },
    channels: ({ messages }) => ({ occasional: [messages] }),
    record: (robot, { messages }) => (messages ? recordChat(robot, messages) : undefined),
  },
  stats: {
    title: "Stats",
    Component: lazy(async () => ({ default: (await import("./stats.tsx")).StatsList })),
    offer(robot) {
      const { stats } = defaults(robot);
      return onlyIf(stats.channel, stats);
    },
    channels: ({ channel }) => ({ steady: [channel] }),
  },
  plot: {
    title: "Plot",
    Component: lazy(() => import("./plot/plot.tsx")),
    offer: () => [{ type: "plot", series: [] }],
    channels: ({ series }) => ({ steady: series.map(({ channel }) => channel) }),
    record: (robot, { series }, wasShown) => (wasShown ? recordSeries(robot, series).stop : undefined),
  },
  channels: {
    title: "Channels",
    Component: lazy(async () => ({ default: (await import("./channel-table.tsx")).ChannelTable })),
    offer: () => [{ type: "channels" }],
  },
  log: {
    title: "Log",
    Component: lazy(() => import("./log/log.tsx")),
    offer: ({ manifest, session }) =>
      onlyIf(manifest.get().inspect?.log && permissionsOf(session).inspect, { type: "log" }),
  },
  diagnostics: {
    title: "Diagnostics",
    Component: lazy(() => import("./diagnostics/diagnostics.tsx")),
    offer: ({ manifest }) => onlyIf(manifest.get().inspect?.diagnostics, { type: "diagnostics" }),
  },
  explorer: {
    title: "Explorer",
    Component: lazy(() => import("./explorer/explorer.tsx")),
    offer: ({ manifest, session }) =>
      onlyIf(manifest.get().inspect?.graph && permissionsOf(session).inspect, { type: "explorer" }),
  },
  api: {
    title: "Console",
    Component: Console,
    offer: ({ manifest }) => onlyIf(manifest.get().api, { type: "api" }),
  },
};

/** Undefined for a panel of a robot that is newer than this cockpit. */
export function kindOf({ type }: Panel): PanelKind<Panel> | undefined {
  return Object.hasOwn(PANEL_KINDS, type) ? (PANEL_KINDS[type] as PanelKind<Panel>) : undefined;
}

export function titleOf(node: Layout): string {
  if (node.title) return node.title;
  if (isGroup(node)) return node.children.map(titleOf).join(" + ");
  return (node.type === "video" && node.camera) || (kindOf(node)?.title ?? node.type);
}
