import type { Manifest } from "./gen/reins/v1/manifest_pb.ts";

/** The cockpit's panels and their arrangement, as the manifest carries them. */
export type Layout = Group | Panel;

interface Placed {
  /** For its heading, or its tab. */
  title?: string;
  /** Its share of a row or column, against its neighbours'. The default is 1. */
  size?: number;
  /** The settings of a panel that names its channels, as the robot's layout has them, for an export to repeat. */
  written?: unknown;
}

export interface Group extends Placed {
  type: "row" | "column" | "tabs";
  children: Layout[];
}

/** A panel may name a camera or a channel that the robot does not offer yet. */
export type Panel =
  | VideoPanel
  | Map2dPanel
  | Map3dPanel
  | StreetMapPanel
  | ButtonsPanel
  | ChatPanel
  | StatsPanel
  | PlotPanel
  /** `channels` is the table of all channels, and `api` the console for the robot's API. */
  | (Placed & { type: "teleop" | "arm" | "channels" | "api" | "log" | "diagnostics" | "explorer" });

export interface VideoPanel extends Placed {
  type: "video";
  /** The large picture. Without it, the first camera. */
  camera?: string;
}

/** Each field names a channel. */
export interface Map2dPanel extends Placed {
  type: "map2d";
  costmap?: string;
  pose?: string;
  path?: string;
  scan?: string;
  /** A place that is picked and confirmed is published here, as a Point with its heading. */
  goal?: string;
  /** Likewise, to tell the robot where it is. */
  initial_pose?: string;
  /** The cancel button publishes `true` here. */
  cancel?: string;
}

export interface Map3dPanel extends Placed {
  type: "map3d";
  cloud?: string;
  pose?: string;
  scan?: string;
  tf?: string;
  model?: string;
  joints?: string;
  markers?: string[];
}

export interface StreetMapPanel extends Placed {
  type: "street_map";
  /** A channel of GPS fixes. */
  fix?: string;
}

export interface ButtonsPanel extends Placed {
  type: "buttons";
  buttons: { label: string; channel: string; value: unknown }[];
}

export interface ChatPanel extends Placed {
  type: "chat";
  /** ChatMessages from the robot, which repeats here what viewers have said. */
  messages?: string;
  /** What is typed is published here, as text. */
  input?: string;
}

export interface StatsPanel extends Placed {
  type: "stats";
  channel?: string;
}

export interface PlotPanel extends Placed {
  type: "plot";
  /** `field` is a path such as "pose.position.x" or "ranges.0"; it is empty for a bare number. With no series, the viewer picks. */
  series: { channel: string; field: string }[];
}

/** Undefined when the robot declares no panels. */
export function layoutOf(manifest: Manifest): Layout | undefined {
  return manifest.layout as unknown as Layout | undefined;
}
