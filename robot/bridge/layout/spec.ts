import { z } from "zod";

/** A layout as people write it, in code or in a robot file. */
export type LayoutSpec =
  /** A panel's kind, with its channels found by their encodings, or else a camera's name. */
  | PanelWord
  | (string & {})
  /** A row. */
  | LayoutSpec[]
  | ({ title?: string; size?: number } & (
      | { row: LayoutSpec[] }
      | { column: LayoutSpec[] }
      | { tabs: LayoutSpec[] }
      | PanelSpec
    ));

export const PANEL_WORDS = [
  "video",
  "map",
  "map3d",
  "street_map",
  "teleop",
  "arm",
  "buttons",
  "chat",
  "stats",
  "plot",
  "channels",
  "api",
  "log",
  "diagnostics",
  "explorer",
] as const;

export type PanelWord = (typeof PANEL_WORDS)[number];

const name = z.string().min(1);
/** A channel's name, alone or with the rate that the panel wants of it. */
const channel = z.union([name, z.strictObject({ channel: name, max_hz: z.number().positive() })]);
const nothing = z.strictObject({});

const panels = z.strictObject({
  video: name,
  map: z
    .strictObject({
      costmap: channel,
      pose: channel,
      path: channel,
      scan: channel,
      goal: name,
      initial_pose: name,
      cancel: name,
    })
    .partial(),
  map3d: z
    .strictObject({
      cloud: channel,
      pose: channel,
      scan: channel,
      tf: channel,
      model: name,
      joints: channel,
      markers: z.array(channel),
    })
    .partial(),
  street_map: z.strictObject({ fix: channel }).partial(),
  teleop: nothing,
  arm: nothing,
  buttons: z.array(z.strictObject({ label: name, channel: name, value: z.json().optional() })),
  chat: z.strictObject({ messages: name, input: name }).partial(),
  stats: channel,
  plot: z.array(
    z.strictObject({ channel: name, field: z.string().optional(), max_hz: z.number().positive().optional() }),
  ),
  channels: nothing,
  api: nothing,
  log: nothing,
  diagnostics: nothing,
  explorer: nothing,
});

export type ChannelRef = z.infer<typeof channel>;
export type PanelSpecs = z.infer<typeof panels>;
type PanelSpec = { [Kind in PanelWord]: Pick<PanelSpecs, Kind> }[PanelWord];

/** Far above what a screen can show, and below what a manifest can nest. */
const MAX_DEPTH = 8;
const KINDS = ["row", "column", "tabs", ...PANEL_WORDS];

/** Chosen by the value's shape, so that a mistake is reported at its own key and not as a failed union. */
function specAt(depth: number): z.ZodType<LayoutSpec> {
  const list =
    depth < MAX_DEPTH ? z.array(specAt(depth + 1)).min(1) : z.never(`layouts nest ${MAX_DEPTH} deep at most`);
  const placed = { title: name, size: z.number().positive(), row: list, column: list, tabs: list };
  const entry = panels
    .extend(placed)
    .partial()
    .refine(
      (value) => KINDS.filter((kind) => kind in value).length === 1,
      `give exactly one of ${KINDS.join(", ")}`,
    );
  return z.custom<LayoutSpec>().superRefine((value, context) => {
    const schema = typeof value === "string" ? name : Array.isArray(value) ? list : entry;
    for (const issue of schema.safeParse(value).error?.issues ?? []) context.addIssue({ ...issue });
  });
}

/** "auto" alone is the layout that follows from the streams. */
export const layoutSchema: z.ZodType<LayoutSpec> = specAt(0);
