import { use, useEffect, useRef, useState } from "react";
import type { CameraState, Robot, VideoPanel } from "../../sdk/index.ts";
import { MainViews } from "../bar/hops.tsx";
import { Badge } from "../common/badge.tsx";
import { duration, sentence } from "../common/format.ts";
import { Notice } from "../common/guard.tsx";
import { useRobot, useValue } from "../common/hooks.ts";
import { arrangementOf, useArrangement } from "../layout/arrangement.ts";
import { panelsIn, panelsInFront } from "../layout/tree.ts";
import { useIsRecording } from "../timeline/playback.ts";
import { LaneOverlay } from "./lane/lane.tsx";
import { useRearCamera } from "./lane/rear-view.ts";

/** Asks for the first picture that the layout will show, so that its camera starts while the cockpit is drawn. */
export function prefetchPicture(robot: Robot): void {
  const { get, chosen } = arrangementOf(robot);
  const panel = panelsInFront(get(), chosen.get()).find((each) => each.type === "video");
  const camera = panel && (panel.camera ?? robot.manifest.get().media?.cameras[0]?.name);
  if (camera) robot.media.prefetch(camera);
}

/** One large picture. Cameras that have no panel of their own are thumbnails on the first. */
export function Video({ panel }: { panel: VideoPanel }) {
  const manifest = useValue(useRobot().manifest);
  const [chosen, choose] = useState<string>();
  const cameras = manifest.media?.cameras.map(({ name }) => name) ?? [];
  const placed = panelsIn(useArrangement().tree).flatMap((each) =>
    each.type === "video" ? [each.camera ?? cameras[0]] : [],
  );
  const own = panel.camera ?? cameras[0];
  const mine = cameras.filter((name) => name === own || (own === placed[0] && !placed.includes(name)));
  const usual = mine.find((name) => name === (chosen ?? own)) ?? mine[0];
  // A swap for reversing waits for the other camera's picture, or the robot would stop for the gap between them.
  const [swappedTo, setSwappedTo] = useState<string>();
  const main = swappedTo ?? usual;
  const [rear, endRear] = useRearCamera(main);
  const next = rear ?? usual;
  if (!main || !next) {
    return (
      <Notice title={`The robot offers no camera${own ? ` "${own}"` : ""}`}>
        {cameras.length > 0 ? `It has ${cameras.join(", ")}.` : "Add one under cameras in its robot file."}
      </Notice>
    );
  }
  return (
    <div className="video">
      {[...new Set([main, next])].sort().map((name) => (
        <MainPicture
          key={name}
          camera={name}
          title={(name === own && panel.title) || name}
          onLive={name === main ? undefined : () => setSwappedTo(rear)}
        />
      ))}
      <div className="thumbnails">
        {mine
          .filter((name) => name !== main)
          .map((name) => (
            <Thumbnail
              key={name}
              camera={name}
              onChoose={() => {
                choose(name);
                endRear();
                setSwappedTo(undefined);
              }}
            />
          ))}
      </div>
    </div>
  );
}

/** With `onLive` it waits out of sight, and calls that once it has a live picture. */
function MainPicture({ camera, title, onLive }: { camera: string; title: string; onLive?: () => void }) {
  const { ref, state } = useCamera(camera, true);
  const isRecording = useIsRecording();
  const showing = state !== undefined && state.via !== "none";
  useEffect(() => void (showing && !state.stale && onLive?.()));
  return (
    <div className="main-picture" data-waiting={onLive !== undefined} aria-hidden={onLive !== undefined}>
      <div ref={ref} className="picture" data-stale={showing && state.stale} />
      {showing && <LaneOverlay camera={camera} aspect={state.height / state.width} />}
      <div className="chips">
        <span className="chip">{title}</span>
        {showing && !state.stale && (
          <span className="chip">
            <Badge tone="good">{`${isRecording ? "Recording" : "Live"} · ${state.width}×${state.height} · ${state.hz} fps${state.bitrate ? ` · ${bitrate(state.bitrate)}` : ""}`}</Badge>
          </span>
        )}
        {showing &&
          warningsOf(state).map((warning) => (
            <span key={warning} className="chip">
              <Badge tone="warn">{warning}</Badge>
            </span>
          ))}
      </div>
      {!showing && (
        <Notice title="Waiting for the picture">{state?.problem && sentence(state.problem)}</Notice>
      )}
      {showing && state.stale && (
        <div className="stale-mark">
          <strong>
            This picture is {state.ageMs === undefined ? "not live" : `${duration(state.ageMs)} old`}
          </strong>
          {state.problem ? sentence(state.problem) : "The robot may no longer be where it shows."}
        </div>
      )}
    </div>
  );
}

const NARROW_LEGS = {
  none: "",
  robot: "The robot's link is narrow",
  viewer: "Your link is narrow",
  shared: "Reduced for another viewer's link",
};

function warningsOf({ via, reason, small, narrow }: CameraState): string[] {
  return [
    reason && `${via === "jpeg" ? "JPEG" : "H.264 by the hub"}: ${reason}`,
    small ? "Small picture: the full one cannot reach you now" : NARROW_LEGS[narrow],
  ].filter(Boolean);
}

function bitrate(bitsPerSecond: number): string {
  return bitsPerSecond < 999_500
    ? `${Math.round(bitsPerSecond / 1000)} kbit/s`
    : `${(bitsPerSecond / 1e6).toFixed(1)} Mbit/s`;
}

function Thumbnail({ camera, onChoose }: { camera: string; onChoose(): void }) {
  const { ref, state } = useCamera(camera, false);
  return (
    <button type="button" onClick={onChoose} aria-label={`Show ${camera} large`}>
      <div ref={ref} className="picture" data-stale={state?.stale} />
      <span className="chip">
        {camera}
        {state?.stale && ", stale"}
      </span>
    </button>
  );
}

function useCamera(camera: string, main: boolean) {
  const { media } = useRobot();
  const mainViews = use(MainViews);
  const ref = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<CameraState>();
  useEffect(() => {
    const view = media.attach(ref.current as HTMLElement, camera, { thumbnail: !main });
    const leave = view.state.subscribe(setState);
    setState(view.state.get());
    if (main) mainViews.add(view);
    return () => {
      mainViews.delete(view);
      leave();
      view.detach();
    };
  }, [media, camera, main, mainViews]);
  // A paused recording's picture is as old as it should be.
  const isRecording = useIsRecording();
  return { ref, state: state && isRecording && !state.problem ? { ...state, stale: false } : state };
}
