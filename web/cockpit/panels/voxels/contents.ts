import {
  Box3,
  ConeGeometry,
  DirectionalLight,
  Group,
  HemisphereLight,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  Points,
  PointsMaterial,
  type Vector3,
} from "three";
import type { FrameTree, Joints, Marker, Pose, Pose3d, Scan } from "../../../sdk/index.ts";
import { forEachReturn, sensorOf } from "../../common/scan.ts";
import { FrameAxes } from "./frame-axes.ts";
import { MarkerLayer } from "./markers.ts";
import { MeshDetail } from "./mesh-detail.ts";
import type { Surface } from "./meshes.ts";
import type { Model } from "./model.ts";
import { discard, geometryOf, place } from "./objects.ts";

const FLOOR_REACH_M = 12;
const ORIGIN: Pose3d = [0, 0, 0, 0, 0, 0, 1];

/** Each metre is a line of its own, since software renderers drop long lines that pass behind the camera. */
function floorGrid(): LineSegments {
  const ends: number[] = [];
  for (let along = -FLOOR_REACH_M; along < FLOOR_REACH_M; along++) {
    for (let across = -FLOOR_REACH_M; across <= FLOOR_REACH_M; across++)
      ends.push(along, across, 0, along + 1, across, 0, across, along, 0, across, along + 1, 0);
  }
  return new LineSegments(geometryOf(ends), new LineBasicMaterial({ color: "#2b3542" }));
}

/** Everything in the 3D view but the cloud. Changes are collected, and applied once for each drawn frame. */
export class Contents {
  readonly object = new Group();
  /** Where the robot is, once that is known. */
  robotAt: Vector3 | undefined;
  /** The robot has neither a pose nor tf, as an arm on a table may not, so its model stands at the origin. */
  standing = false;
  /** Across its model, if one is drawn. */
  robotSizeM: number | undefined;
  /** It starts anew with each set of meshes, since earlier frames say nothing of their cost. */
  meshDetail = new MeshDetail();
  readonly #arrow = new Mesh(
    new ConeGeometry(0.2, 0.55, 12).rotateZ(-Math.PI / 2).translate(0, 0, 0.2),
    new MeshBasicMaterial({ color: "#4cc2ff", depthTest: false }),
  );
  readonly #floor = floorGrid();
  readonly #scan = new Points(
    undefined,
    new PointsMaterial({ color: "#ff9d5c", size: 4, sizeAttenuation: false }),
  );
  readonly #axes = new FrameAxes();
  readonly #markers = new Map<string, MarkerLayer>();
  readonly #meshes = new Map<string, Surface[]>();
  readonly #now: { pose?: Pose; tree?: FrameTree; scan?: Scan; model?: Model; axes?: boolean } = {};
  #drawnScan: Scan | undefined;
  /** Kept for the next model, since joints that do not change are not sent again. */
  #joints: Joints | undefined;

  constructor() {
    const [sky, sun] = [new HemisphereLight("#ffffff", "#445066", 1.6), new DirectionalLight("#ffffff", 1.6)];
    sky.position.set(0, 0, 1);
    sun.position.set(-1, -2, 3);
    this.#scan.frustumCulled = false;
    this.object.add(sky, sun, this.#floor, this.#scan, this.#axes.object, this.#arrow);
  }

  get needsJoints(): boolean {
    return this.#now.model?.needsJoints ?? false;
  }

  /** Undefined removes a part. `axes` says whether the tf tree is drawn. */
  show(parts: { pose?: Pose; tree?: FrameTree; scan?: Scan; axes?: boolean }): void {
    Object.assign(this.#now, parts);
  }

  showModel(model: Model | undefined): void {
    this.#now.model?.close();
    this.#now.model = model;
    this.#meshes.clear();
    if (model) this.object.add(model.object);
    if (this.#joints) model?.setJoints(this.#joints);
  }

  addMesh(address: string, surfaces: Surface[]): void {
    this.#meshes.set(address, surfaces);
    this.meshDetail = new MeshDetail();
    this.#now.model?.addMesh(address, surfaces);
    for (const layer of this.#markers.values()) layer.rebuildMeshes();
  }

  showJoints(joints: Joints): void {
    this.#joints = joints;
    this.#now.model?.setJoints(joints);
  }

  showMarkers(channel: string, markers: Marker[] | undefined): void {
    const layer = this.#markers.get(channel) ?? new MarkerLayer();
    if (!markers) return void (this.#markers.delete(channel) && discard(layer.object));
    this.#markers.set(channel, layer);
    this.object.add(layer.object);
    layer.show(markers);
  }

  /** Of the robot, its scan and the markers. */
  bounds(): Box3 {
    const bounds = new Box3().setFromPoints(this.robotAt ? [this.robotAt] : []).expandByObject(this.#scan);
    for (const { object } of this.#markers.values()) bounds.expandByObject(object);
    return bounds;
  }

  /** Returns whether some work is left for the next frame. */
  update(): boolean {
    const { pose, tree, scan, model, axes = false } = this.#now;
    const at: Pose3d | undefined = pose && [
      pose.x,
      pose.y,
      pose.z,
      0,
      0,
      Math.sin(pose.yaw / 2),
      Math.cos(pose.yaw / 2),
    ];
    const body = model?.place(tree, this.standing ? ORIGIN : at);
    this.robotSizeM = body && model?.sizeM();
    this.#arrow.visible = !body && at !== undefined;
    if (at) place(this.#arrow, at);
    this.robotAt = (body ?? (at && this.#arrow))?.position;
    // Whole metres keep the lines where they are.
    this.#floor.position.set(Math.round(this.robotAt?.x ?? 0), Math.round(this.robotAt?.y ?? 0), 0);
    this.#axes.object.visible = axes && tree !== undefined;
    if (axes && tree) this.#axes.show(tree);
    this.#updateScan(scan, pose);
    const unfinished = [...this.#markers.values()].find((layer) =>
      layer.build((address) => this.#meshes.get(address)),
    );
    return unfinished !== undefined;
  }

  /** The points stay in the sensor's frame, where single precision is enough. */
  #updateScan(scan: Scan | undefined, pose: Pose | undefined): void {
    if (scan) place(this.#scan, sensorOf(scan, pose));
    if (scan === this.#drawnScan) return;
    const points: number[] = [];
    if (scan) forEachReturn(scan, (forward, left) => points.push(forward, left, 0));
    this.#scan.geometry.dispose();
    this.#scan.geometry = geometryOf(points);
    this.#drawnScan = scan;
  }
}
