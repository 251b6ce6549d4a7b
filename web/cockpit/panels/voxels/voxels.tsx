import { Layers, LocateFixed, Maximize } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useErrorBoundary } from "react-error-boundary";
import type { FrameTree, Joints, Map3dPanel, Markers, Pose, Scan, Voxels } from "../../../sdk/index.ts";
import { useFrames } from "../../common/channel.ts";
import { LayerProblem, Problem } from "../../common/layer-problem.tsx";
import { NoData } from "../../common/no-data.tsx";
import { Tool } from "../../common/tool.tsx";
import { type Layer, LayerList } from "./layers.tsx";
import { useModel } from "./use-model.ts";
import { SceneView } from "./view.ts";

export default function VoxelMap({ panel }: { panel: Map3dPanel }) {
  const ref = useRef<HTMLDivElement>(null);
  const { showBoundary } = useErrorBoundary();
  const [scene, setScene] = useState<SceneView>();
  const [cloud, setCloud] = useState<Pick<Voxels, "n" | "res">>();
  const [drawnRes, setDrawnRes] = useState(0);
  const [empty, setEmpty] = useState(true);
  const [unjoined, setUnjoined] = useState<string>();
  const [hidden, setHidden] = useState<string[]>([]);
  const [listing, setListing] = useState(false);
  const drawnJoints = useRef<{ text: string; scene: unknown }>(undefined);
  const [needsJoints, setNeedsJoints] = useState(false);

  useEffect(() => {
    const events = { onDrawn: setDrawnRes, onNeedsJoints: setNeedsJoints, onError: showBoundary };
    const made = new SceneView(ref.current as HTMLElement, events);
    setScene(made);
    return () => {
      made.close();
      setScene(undefined);
    };
  }, [showBoundary]);

  // A layer that is off is not subscribed to. Nor is any before there is a scene to take its frames.
  const on = (channel: string | undefined): string | undefined =>
    scene && channel && !hidden.includes(channel) ? channel : undefined;
  const show: SceneView["show"] = (parts) => {
    scene?.show(parts);
    setEmpty(false);
  };
  const [cloudOn, scanOn, axes] = [on(panel.cloud), on(panel.scan), on(panel.tf) !== undefined];
  useFrames<Voxels>(cloudOn, ({ value }) => {
    scene?.send("showCloud", value);
    setCloud({ n: value.n, res: value.res });
    setEmpty(false);
  });
  useFrames<Pose>(on(panel.pose), ({ value }) => {
    if (Number.isFinite(value.x + value.y + value.z + value.yaw)) show({ pose: value });
  });
  useFrames<Scan>(scanOn, ({ value }) => show({ scan: value }));
  useFrames<FrameTree>(scene && panel.tf, ({ value }) => {
    if (value.frames.length > 0) show({ tree: value });
    const root = value.frames.find(({ parent, pose }) => parent === undefined && !pose);
    setUnjoined(root && `tf has no transform from "${root.name}" to "${value.fixed}" yet`);
  });
  useFrames<Joints>(needsJoints ? panel.joints : undefined, ({ value }) => {
    // An arm at rest repeats its joint states, and drawing each would keep a weak machine from its picture.
    const text = JSON.stringify(value);
    if (drawnJoints.current?.text === text && drawnJoints.current.scene === scene) return;
    drawnJoints.current = { text, scene };
    scene?.send("showJoints", value);
  });
  const model = useModel(scene, on(panel.model));
  const standing = !panel.pose && !panel.tf;
  useEffect(() => scene?.send("setStanding", standing), [scene, standing]);
  useEffect(() => scene?.show({ axes }), [scene, axes]);
  useEffect(() => {
    if (!scanOn) scene?.show({ scan: undefined });
  }, [scene, scanOn]);
  useEffect(() => {
    if (cloudOn) return;
    scene?.send("showCloud", undefined);
    setCloud(undefined);
  }, [scene, cloudOn]);

  const titles = [
    [panel.model, "Robot"],
    [panel.tf, "Frames"],
    [panel.scan, "Scan"],
    [panel.cloud, "Cloud"],
    ...(panel.markers ?? []).map((channel) => [channel, channel]),
  ];
  const layers = titles.flatMap(([id, title]) =>
    id && title ? { id, title, shown: !hidden.includes(id) } : [],
  );
  const toggle = ({ id, shown }: Layer): void =>
    setHidden(shown ? [...hidden, id] : hidden.filter((each) => each !== id));
  const nothing = empty && !model;
  return (
    <div ref={ref} className="stage">
      {nothing && <NoData channel={panel.cloud ?? layers[0]?.id} encoding="voxels.zlib.v1" />}
      <div className="chips">
        {cloud && (
          <span className="chip">
            {cloud.n.toLocaleString("en")} voxels of {centimetres(cloud.res)}
            {drawnRes > cloud.res && `, drawn at ${centimetres(drawnRes)}`}
          </span>
        )}
        {model?.loading && <span className="chip">Loading the robot's meshes</span>}
        <Problem text={model?.problem} />
        <Problem text={unjoined} />
        {!nothing && layers.map(({ id, shown }) => shown && <LayerProblem key={id} channel={id} />)}
        {scene &&
          panel.markers
            ?.filter(on)
            .map((channel) => <MarkerFeed key={channel} scene={scene} channel={channel} onData={setEmpty} />)}
      </div>
      {listing && <LayerList layers={layers} tf={panel.tf} onToggle={toggle} />}
      <div className="tools">
        {(panel.pose ?? panel.model) && (
          <Tool icon={LocateFixed} label="Follow the robot" onClick={() => scene?.send("follow")} />
        )}
        <Tool icon={Maximize} label="Show the whole map" onClick={() => scene?.send("fit")} />
        <Tool icon={Layers} label="Layers and frames" onClick={() => setListing(!listing)} />
      </div>
    </div>
  );
}

/** Feeds one topic's markers to the scene, and says why some are left out. */
function MarkerFeed(props: { scene: SceneView; channel: string; onData(empty: false): void }) {
  const { scene, channel, onData } = props;
  const [problem, setProblem] = useState<string>();
  useFrames<Markers>(channel, ({ value }) => {
    scene.send("showMarkers", channel, value.markers);
    setProblem(value.problem);
    if (value.markers.length > 0) onData(false);
  });
  useEffect(() => () => scene.send("showMarkers", channel, undefined), [scene, channel]);
  return <Problem text={problem && `${channel}: ${problem}`} />;
}

function centimetres(metres: number): string {
  return `${Number((metres * 100).toPrecision(3))} cm`;
}
