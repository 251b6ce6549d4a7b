import { useEffect, useEffectEvent, useState } from "react";
import type { RobotModel } from "../../../sdk/index.ts";
import { useFrames } from "../../common/channel.ts";
import { explain } from "../../common/format.ts";
import { useRobot } from "../../common/hooks.ts";
import { loadMeshes } from "./meshes.ts";
import type { SceneView } from "./view.ts";

export interface ModelStatus {
  loading: boolean;
  problem?: string;
}

/** Keeps the scene's model that of the channel. Its plain shapes show at once, and its meshes when they have come. */
export function useModel(scene: SceneView | undefined, channel: string | undefined): ModelStatus | undefined {
  const { channels } = useRobot();
  const [description, setDescription] = useState<RobotModel>();
  const [status, setStatus] = useState<ModelStatus>();
  useFrames<RobotModel>(channel, ({ value }) => setDescription(value));

  const load = useEffectEvent(async (scene: SceneView, { urdf, meshes }: RobotModel, signal: AbortSignal) => {
    try {
      setStatus({ loading: true });
      await scene.showModel(urdf);
      if (signal.aborted) return;
      const replies = meshes ? await loadMeshes(channels, meshes, signal) : [];
      if (signal.aborted) return;
      const missing = [...(meshes?.missing ?? [])];
      for (const reply of replies) {
        if ("reason" in reply) missing.push(reply);
        else scene.send("addMesh", reply.address, reply.surfaces);
      }
      const [first, ...others] = missing;
      const more = others.length > 0 ? ` (and ${others.length} more)` : "";
      setStatus({
        loading: false,
        problem: first && `${first.address} is not drawn: ${first.reason}${more}`,
      });
    } catch (error) {
      if (!signal.aborted)
        setStatus({ loading: false, problem: `The model cannot be drawn. ${explain(error)}` });
    }
  });
  useEffect(() => {
    if (!scene || !channel || !description) return undefined;
    const life = new AbortController();
    void load(scene, description, life.signal);
    return () => {
      life.abort();
      scene.send("removeModel");
      setStatus(undefined);
    };
  }, [scene, channel, description]);
  return status;
}
