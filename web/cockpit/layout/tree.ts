import { type Group, type Layout, layoutOf, type Manifest, type Panel } from "../../sdk/index.ts";

/** A layout in which every node has an id that it keeps when it is moved. */
export type Tree = TreePanel | TreeGroup;
export type TreePanel = Panel & { id: string };
export type TreeGroup = Omit<Group, "children"> & { id: string; children: Tree[] };

export function isGroup<Node extends Layout>(node: Node): node is Extract<Node, { children: unknown }> {
  return "children" in node;
}

/** The node and everything in it, in reading order. */
export function nodesIn<Node extends Layout>(node: Node | undefined): Node[] {
  if (!node) return [];
  return [node, ...("children" in node ? (node.children as Node[]).flatMap(nodesIn) : [])];
}

export function panelsIn<Node extends Layout>(
  node: Node | undefined,
): Exclude<Node, { children: unknown }>[] {
  return nodesIn(node).filter((each) => !isGroup(each)) as Exclude<Node, { children: unknown }>[];
}

/**
 * Whether driving needs a live picture. The robot's own layout decides for itself, so that removing a camera's
 * panel in the browser stops the robot and never makes the drive a blind one.
 */
export function needsPicture(manifest: Manifest, shown: Layout | undefined): boolean {
  const hasCamera = Boolean(manifest.media?.cameras.length);
  return hasCamera && [layoutOf(manifest), shown].flatMap(panelsIn).some(({ type }) => type === "video");
}

/** Gives each node that lacks an id the first free one of its type, which stays the same when other types come or go. */
export function withIds(layout: Layout): Tree {
  const taken = new Set(nodesIn<Layout & { id?: string }>(layout).map(({ id }) => id));
  const freeId = (type: string): string => {
    let count = 1;
    while (taken.has(`${type}-${count}`)) count++;
    taken.add(`${type}-${count}`);
    return `${type}-${count}`;
  };
  const visit = (node: Layout & { id?: string }): Tree => {
    const id = node.id ?? freeId(node.type);
    return isGroup(node) ? { ...node, id, children: node.children.map(visit) } : { ...node, id };
  };
  return visit(layout);
}

/** Puts `next` in a node's place, or removes the node. A group that is left empty goes too. */
export function replaced(tree: Tree, id: string, next: Layout | undefined): Layout | undefined {
  if (tree.id === id) return next && { ...next, size: tree.size };
  if (!isGroup(tree)) return tree;
  const children = tree.children.flatMap((child) => replaced(child, id, next) ?? []);
  const [only] = children;
  if (only && children.length === 1 && tree.children.length > 1) return { ...only, size: tree.size };
  return only && { ...tree, children };
}

/** A new panel becomes a tab where it hides no picture, and if possible no joystick. A camera gets a place of its own. */
export function withPanel(tree: Tree | undefined, panel: Panel): Layout {
  if (!tree) return panel;
  const holds = (node: Tree, type: Panel["type"]): boolean =>
    panelsIn(node).some((each) => each.type === type);
  const free = panel.type === "video" ? [] : placesIn(tree).filter((place) => !holds(place, "video"));
  const place = free.findLast((each) => !holds(each, "teleop")) ?? free.at(-1);
  if (!place) return { type: "row", children: [{ ...tree, size: 2 }, panel] };
  const tabs: Layout[] = isGroup(place) ? place.children : [{ ...place, size: undefined }];
  return replaced(tree, place.id, { type: "tabs", children: [...tabs, panel] }) as Layout;
}

/** The rectangles of the screen: each set of tabs, and each panel that stands alone. */
function placesIn(tree: Tree): Tree[] {
  return isGroup(tree) && tree.type !== "tabs" ? tree.children.flatMap(placesIn) : [tree];
}

/** Equal for two panels that show the same thing, wherever they are. */
export function contentOf(panel: Layout): string {
  const { id: _id, size: _size, ...content } = panel as Tree;
  return JSON.stringify(content, (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}

/** Of some tabs, the one that was chosen last, or else the first. `chosen` has the latest choice first. */
export function frontTab<Tab extends { id: string }>(tabs: Tab[], chosen: string[]): Tab | undefined {
  const latest = chosen.find((id) => tabs.some((tab) => tab.id === id));
  return tabs.find(({ id }) => id === latest) ?? tabs[0];
}

/** The panels that no other tab hides. */
export function panelsInFront(tree: Tree | undefined, chosen: string[]): TreePanel[] {
  if (!tree || !isGroup(tree)) return tree ? [tree] : [];
  const children = tree.type === "tabs" ? [frontTab(tree.children, chosen)] : tree.children;
  return children.flatMap((child) => panelsInFront(child, chosen));
}
