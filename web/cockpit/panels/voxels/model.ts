import { Box3, Group, Matrix4, type MeshPhongMaterial, type Object3D, Vector3 } from "three";
import URDFLoader, { type URDFRobot } from "urdf-loader";
import type { FrameTree, Joints, Pose3d } from "../../../sdk/index.ts";
import type { Surface } from "./meshes.ts";
import { discard, meshOf, place } from "./objects.ts";
import { parseUrdf } from "./urdf-document.ts";

/** A robot's URDF. As in RViz, tf places each link. One that tf lacks hangs from its parent by its joint. */
export class Model {
  readonly object = new Group();
  readonly #robot: URDFRobot;
  /** Each link's visuals, in the map's frame. Parents come before their children. */
  readonly #links: { name: string; link: Object3D; parent: Object3D | undefined; shown: Group }[] = [];
  /** Where each mesh goes once it is loaded. */
  readonly #slots: { address: string; slot: Group; material: MeshPhongMaterial }[] = [];
  #lacksTf = new Set<string>();
  #sizeM: number | undefined;

  /** Throws if the text is no URDF. */
  constructor(urdf: string) {
    const loader = new URDFLoader();
    loader.packages = (name) => `package://${name}`;
    loader.loadMeshCb = (address, _manager, material, done) => {
      const slot = new Group();
      this.#slots.push({ address, slot, material: material as MeshPhongMaterial });
      done(slot);
    };
    this.#robot = loader.parse(parseUrdf(urdf));
    for (const joint of Object.values(this.#robot.joints)) joint.ignoreLimits = true;
    const names = new Map<Object3D, string>(
      Object.entries(this.#robot.links).map(([name, link]) => [link, name]),
    );
    this.#robot.traverse((link) => {
      const name = names.get(link);
      if (name === undefined) return;
      this.#links.push({ name, link, parent: link.parent?.parent ?? undefined, shown: new Group() });
    });
    for (const { link, shown } of this.#links) {
      for (const visual of link.children.filter((child) => "isURDFVisual" in child)) shown.add(visual);
      this.object.add(shown);
    }
  }

  /** Whether a link that can move is missing from tf, so that only the joints' positions can place it. */
  get needsJoints(): boolean {
    return Object.values(this.#robot.joints).some(
      ({ jointType, children }) =>
        jointType !== "fixed" && children.some(({ name }) => this.#lacksTf.has(name)),
    );
  }

  /** Across the links that are placed. It is measured once for each set of meshes. */
  sizeM(): number {
    if (this.#sizeM !== undefined) return this.#sizeM;
    const bounds = new Box3();
    for (const { shown } of this.#links) if (shown.visible) bounds.expandByObject(shown);
    this.#sizeM = bounds.getSize(new Vector3()).length();
    return this.#sizeM;
  }

  addMesh(address: string, surfaces: Surface[]): void {
    this.#sizeM = undefined;
    for (const { slot, material } of this.#slots.filter((each) => each.address === address)) {
      const { color, opacity, transparent } = material;
      slot.add(meshOf(surfaces, { color, opacity, transparent }));
    }
  }

  setJoints(joints: Joints): void {
    for (const [name, position] of Object.entries(joints))
      if (Object.hasOwn(this.#robot.joints, name) && Number.isFinite(position))
        this.#robot.setJointValue(name, position);
  }

  /**
   * Returns the root link's place, if it has one. `pose` is the robot's, for a model of which tf knows no link.
   */
  place(tree: FrameTree | undefined, pose: Pose3d | undefined): Object3D | undefined {
    const frames = framesFor(
      tree,
      this.#links.map(({ name }) => name),
    );
    this.#lacksTf = new Set(this.#links.map(({ name }) => name).filter((name) => !frames.has(name)));
    this.#robot.updateMatrixWorld(true);
    const placed = new Map<Object3D, Group>();
    const hang = (link: Object3D, shown: Group, from: Object3D, fromShown: Group): void => {
      fromShown.updateMatrix();
      const offset = new Matrix4().copy(from.matrixWorld).invert().multiply(link.matrixWorld);
      offset.premultiply(fromShown.matrix).decompose(shown.position, shown.quaternion, shown.scale);
      placed.set(link, shown);
    };
    for (const [index, { name, link, shown }] of this.#links.entries()) {
      const given = frames.size === 0 && index === 0 ? pose : frames.get(name);
      if (!given) continue;
      place(shown, given);
      placed.set(link, shown);
    }
    for (const { name, link, parent, shown } of this.#links) {
      // A root that tf lacks, such as base_footprint, is placed from the first link that tf has.
      const from = parent ?? placed.keys().next().value;
      const fromShown = from && placed.get(from);
      if (!placed.has(link) && !frames.has(name) && from && fromShown) hang(link, shown, from, fromShown);
      shown.visible = placed.has(link);
    }
    return this.#links.find(({ shown }) => shown.visible)?.shown;
  }

  close(): void {
    discard(this.object);
  }
}

/** The frames of these links. With robot_state_publisher's `frame_prefix`, all have the same prefix. */
function framesFor(tree: FrameTree | undefined, links: string[]): Map<string, Pose3d | undefined> {
  const wanted = new Set(links);
  const exact = tree?.frames.filter(({ name }) => wanted.has(name)) ?? [];
  if (exact.length > 0) return new Map(exact.map(({ name, pose }) => [name, pose]));
  const byPrefix = new Map<string, Map<string, Pose3d | undefined>>();
  for (const { name, pose } of tree?.frames ?? []) {
    const cut = name.lastIndexOf("/") + 1;
    const [prefix, link] = [name.slice(0, cut), name.slice(cut)];
    if (wanted.has(link)) byPrefix.set(prefix, (byPrefix.get(prefix) ?? new Map()).set(link, pose));
  }
  return [...byPrefix.values()].sort((a, b) => b.size - a.size)[0] ?? new Map();
}
