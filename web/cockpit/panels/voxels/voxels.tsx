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
  const [cloud, setCloud] = useState<Pick<Voxels, "n" | "res">>();
  const [drawnRes, setDrawnRes] = useState(0);

  useEffect(() => {
    try {
      scene.current = new VoxelScene(ref.current as HTMLElement, setDrawnRes);
    } catch (cause) {
      throw new Error("The 3D map needs WebGL 2. Turn on this browser's graphics acceleration.", { cause });
    }
    setCloud(undefined);
    return () => scene.current?.close();
  }, []);
  useFrames<Voxels>(panel.cloud, ({ value }) => {
    scene.current?.showCloud(value);
    setCloud({ n: value.n, res: value.res });
  });
  useFrames<Pose>(panel.pose, ({ value }) => scene.current?.showPose(value));

  return (
    <div ref={ref} className="stage">
      {!cloud && <NoData channel={panel.cloud} encoding="voxels.zlib.v1" />}
      <div className="chips">
        {cloud && (
          <span className="chip">
            {cloud.n.toLocaleString("en")} voxels of {centimetres(cloud.res)}
            {drawnRes > cloud.res && `, drawn at ${centimetres(drawnRes)}`}
          </span>
        )}
      </div>
      <div className="tools">
        {panel.pose && (
          <Tool icon={LocateFixed} label="Follow the robot" onClick={() => scene.current?.follow()} />
        )}
        <Tool icon={Maximize} label="Show the whole map" onClick={() => scene.current?.fit()} />
      </div>
    </div>
  );
}

function centimetres(metres: number): string {
  return `${Number((metres * 100).toPrecision(3))} cm`;
}
