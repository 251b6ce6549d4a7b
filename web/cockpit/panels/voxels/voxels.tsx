import { LocateFixed, Maximize } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Map3dPanel, Pose, Voxels } from "../../../sdk/index.ts";
import { useFrames } from "../../common/channel.ts";
import { NoData } from "../../common/no-data.tsx";
import { Tool } from "../../common/tool.tsx";
import { VoxelScene } from "./scene.ts";

export default function VoxelMap({ panel }: { panel: Map3dPanel }) {
  const ref = useRef<HTMLDivElement>(null);
  const scene = useRef<VoxelScene>(undefined);
  const [summary, setSummary] = useState<string>();

  useEffect(() => {
    try {
      scene.current = new VoxelScene(ref.current as HTMLElement);
    } catch (cause) {
      throw new Error("The 3D map needs WebGL 2. Turn on this browser's graphics acceleration.", { cause });
    }
    setSummary(undefined);
    return () => scene.current?.close();
  }, []);
  useFrames<Voxels>(panel.cloud, ({ value }) => {
    scene.current?.showCloud(value);
    setSummary(`${value.n.toLocaleString("en")} voxels of ${Number((value.res * 100).toPrecision(3))} cm`);
  });
  useFrames<Pose>(panel.pose, ({ value }) => scene.current?.showPose(value));

  return (
    <div ref={ref} className="stage">
      {!summary && <NoData channel={panel.cloud} encoding="voxels.zlib.v1" />}
      <div className="chips">{summary && <span className="chip">{summary}</span>}</div>
      <div className="tools">
        {panel.pose && (
          <Tool icon={LocateFixed} label="Follow the robot" onClick={() => scene.current?.follow()} />
        )}
        <Tool icon={Maximize} label="Show the whole map" onClick={() => scene.current?.fit()} />
      </div>
    </div>
  );
}
