import { type Group, type Layout, layoutOf, type Manifest, type Panel } from "../../sdk/index.ts";

/** In the order of a phone's tabs. */
const TITLES: Record<Panel["type"], string> = {
  teleop: "Drive",
  video: "Camera",
  map2d: "Map",
  map3d: "3D",
  buttons: "Actions",
  chat: "Chat",
  stats: "Stats",
  plot: "Plot",
  channels: "Channels",
  api: "Console",
};

export function isGroup(node: Layout): node is Group {
  return "children" in node;
}

export function panelsIn(node: Layout | undefined): Panel[] {
  if (!node) return [];
  return isGroup(node) ? node.children.flatMap(panelsIn) : [node];
}

export function titleOf(node: Layout): string {
  if (node.title) return node.title;
  if (isGroup(node)) return node.children.map(titleOf).join(" + ");
  return (node.type === "video" && node.camera) || (TITLES[node.type] ?? node.type);
}

export function showsCamera(manifest: Manifest): boolean {
  const hasCamera = Boolean(manifest.media?.cameras.length);
  return hasCamera && panelsIn(layoutOf(manifest)).some(({ type }) => type === "video");
}

/** On a phone the picture stays in view, and everything else shares one set of tabs, the controls first. */
export function forPhone(layout: Layout): Layout[] {
  const panels = panelsIn(layout);
  const main = panels.find(({ type }) => type === "video") ?? panels.find(({ type }) => type === "map2d");
  const rest = panels.filter((panel) => panel !== main);
  const rank = ({ type }: Panel): number => Object.keys(TITLES).indexOf(type);
  const children = rest.toSorted((a, b) => rank(a) - rank(b));
  const tabs: Layout[] = children.length > 0 ? [{ type: "tabs", children }] : [];
  return main ? [main, ...tabs] : tabs;
}

/** Each child with a key that stays the same when a neighbour comes or goes. */
export function keyed(children: Layout[]): [key: string, node: Layout][] {
  const seen = new Map<string, number>();
  return children.map((node) => {
    const kind = panelsIn(node)[0]?.type ?? node.type;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind}-${seen.get(kind)}`, node];
  });
}
