import { z } from "zod";
import { defaultPanels, type Streams } from "../../../protocol/default-panels.ts";
import type { Layout } from "../../../protocol/layout.ts";
import { mergeSettings, type Settings, type SettingsRequest } from "../channels/settings.ts";
import { layoutFromStreams } from "./from-streams.ts";
import { type ChannelRef, type LayoutSpec, layoutSchema, PANEL_WORDS, type PanelSpecs } from "./spec.ts";

export interface CompiledLayout {
  /** What the panels ask of the channels that they name. */
  requests: Map<string, SettingsRequest[]>;
  /** The manifest's layout, for what the robot offers now. */
  arrange(streams: Streams): Layout | undefined;
}

const RX = { direction: "rx" } as const;
const TX = { direction: "tx", publish: "shared" } as const;

/** What a panel needs of the channel in each of its fields. */
const NEEDS = {
  costmap: { ...RX, encoding: "costmap.zlib.v1", delivery: "latest", resendOnSubscribe: true },
  pose: { ...RX, encoding: "pose.json.v1" },
  fix: { ...RX, encoding: "gps.json.v1" },
  path: { ...RX, encoding: "path.json.v1", resendOnSubscribe: true },
  scan: { ...RX, encoding: "scan.f32.v1" },
  cloud: { ...RX, encoding: "voxels.zlib.v1", delivery: "latest" },
  goal: { ...TX, encoding: "point.json.v1", moves: true },
  initial_pose: { ...TX, encoding: "point.json.v1", moves: true },
  tf: { ...RX, encoding: "frames.json.v1" },
  model: { ...RX, encoding: "model.json.v1" },
  joints: { ...RX, encoding: "joints.json.v1" },
  markers: { ...RX, encoding: "markers.json.v1" },
  cancel: TX,
  messages: { ...RX, encoding: "chat.json.v1", delivery: "reliable", paced: true },
  input: { ...TX, encoding: "text.json.v1" },
} satisfies Record<string, Partial<Settings>>;

type Ask = (kind: string, ref: ChannelRef, needs: Partial<Settings>) => string;
type Entry = Partial<PanelSpecs & Record<"row" | "column" | "tabs", LayoutSpec[]>> &
  Pick<Layout, "title" | "size">;

const NO_STREAMS = { channels: [] };

/** Throws when the spec is malformed or its panels disagree, and says where. */
export function compileLayout(spec: LayoutSpec): CompiledLayout {
  const { error } = layoutSchema.safeParse(spec);
  if (error) throw new Error(`the layout is wrong:\n${z.prettifyError(error)}`);
  const requests = new Map<string, SettingsRequest[]>();
  if (spec === "auto") return { requests, arrange: layoutFromStreams };
  expand(spec, defaultPanels(NO_STREAMS), (kind, ref, needs) => {
    const name = nameOf(ref);
    const settings = typeof ref === "string" ? needs : { ...needs, maxHz: ref.max_hz };
    requests.set(name, [...(requests.get(name) ?? []), { by: `the ${kind} panel`, settings }]);
    return name;
  });
  for (const [name, asked] of requests) mergeSettings(name, asked);
  return {
    requests,
    arrange: (streams) => expand(spec, defaultPanels(streams), (_kind, ref) => nameOf(ref)),
  };
}

function nameOf(ref: ChannelRef): string {
  return typeof ref === "string" ? ref : ref.channel;
}

function expand(spec: LayoutSpec, found: ReturnType<typeof defaultPanels>, ask: Ask): Layout {
  if (Array.isArray(spec)) return expand({ row: spec }, found, ask);
  if (typeof spec === "string") {
    const word = PANEL_WORDS.find((kind) => kind === spec);
    return word ? found[word] : expand({ video: spec }, found, ask);
  }
  const entry: Entry = spec;
  const placed = { title: entry.title, size: entry.size };
  for (const type of ["row", "column", "tabs"] as const) {
    const children = entry[type]?.map((child) => expand(child, found, ask));
    if (children) return { type, children, ...placed };
  }
  return { ...panelOf(entry, found, ask), ...placed, written: writtenOf(entry) };
}

/** The rates that a panel asks for, and whether it named its channels at all, are in no other field. */
function writtenOf(entry: Entry): unknown {
  const settings = PANEL_WORDS.map((word) => word !== "video" && entry[word]).find(Boolean);
  return settings && Object.keys(settings).length > 0 ? JSON.parse(JSON.stringify(settings)) : undefined;
}

function panelOf(entry: Entry, found: ReturnType<typeof defaultPanels>, ask: Ask): Layout {
  const { video, stats, buttons, plot } = entry;
  if (video) return { type: "video", camera: ask("video", video, { ...RX, encoding: "jpeg.v1" }) };
  if (stats) return { type: "stats", channel: ask("stats", stats, { ...RX, encoding: "stats.json.v1" }) };
  if (buttons) {
    for (const { channel } of buttons) ask("buttons", channel, TX);
    return { type: "buttons", buttons: buttons.map(({ value = true, ...button }) => ({ ...button, value })) };
  }
  if (plot) {
    for (const { channel, max_hz } of plot) ask("plot", channel, { ...RX, maxHz: max_hz });
    return { type: "plot", series: plot.map(({ channel, field = "" }) => ({ channel, field })) };
  }
  const kind = PANEL_WORDS.find((word) => entry[word]) as keyof PanelSpecs;
  const fields = Object.entries(entry[kind] as object).filter(([, ref]) => ref) as [
    keyof typeof NEEDS,
    ChannelRef | ChannelRef[],
  ][];
  if (fields.length === 0) return found[kind];
  const named = Object.fromEntries(
    fields.map(([field, refs]) => {
      const nameFor = (ref: ChannelRef): string => ask(kind, ref, NEEDS[field]);
      return [field, Array.isArray(refs) ? refs.map(nameFor) : nameFor(refs)];
    }),
  );
  return { type: found[kind].type, ...named } as Layout;
}
