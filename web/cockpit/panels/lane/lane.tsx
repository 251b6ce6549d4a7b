import "./lane.css";
import { memo, useEffect, useReducer, useState } from "react";
import {
  isNeutral,
  type Lane,
  laneOf,
  type GroundPoint as Point,
  PoseTrail,
  project,
} from "../../../sdk/index.ts";
import { usePart, useRobot, useValue } from "../../common/hooks.ts";
import { paced } from "../../common/paced.ts";

/** An obstacle is marked with a post, since its foot is often below the picture. */
const POST = { halfWidthM: 0.03, heightM: 0.3 };

/** The driver's lane on the picture, where the camera's geometry is known, and from above, where the robot's size is. */
export const LaneOverlay = memo(({ camera, aspect }: { camera: string; aspect: number }) => {
  const { drive, manifest, media } = useRobot();
  const { drive: offer, media: offered } = useValue(manifest);
  const projection = offered?.cameras.find(({ name }) => name === camera)?.projection;
  const [trail] = useState(() => new PoseTrail());
  useEffect(() => drive.feedback.subscribe((told) => told?.motion && trail.add(told.motion)), [drive, trail]);
  const commanding = usePart(drive.commanded, (twist) => !isNeutral(twist));
  // While the robot does not follow commands, or does not answer, it will sweep no lane.
  const following = usePart(drive.feedback, (told) => told !== undefined && !told.cause);
  const drawn = Boolean(projection || offer?.footprint) && commanding && following;
  // The lane comes and goes at once. Only its movement is paced.
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useEffect(() => (drawn ? drive.feedback.subscribe(paced(redraw)) : undefined), [drive, drawn]);
  const [feedback, commanded, shown] = [drive.feedback.get(), drive.commanded.get(), media.shown()];
  if (!drawn || !feedback || shown?.camera !== camera) return null;

  const seenFrom = trail.at(shown.captureMs);
  const inPicture = projection && seenFrom && laneOf(feedback, commanded, offer?.footprint, seenFrom);
  const fromAbove = offer?.footprint && laneOf(feedback, commanded, offer.footprint);
  const limited = feedback.limit?.obstacle !== undefined;
  return (
    <>
      {inPicture && (
        <svg className="lane" viewBox={`0 0 1 ${aspect}`} data-blocked={limited} role="img" aria-label="Lane">
          <svg width={1} height={aspect} aria-hidden>
            <Shapes lane={inPicture} place={(polygon) => project(projection, aspect, polygon)} />
            {inPicture.obstacle && (
              <path
                className="obstacle"
                d={pathOf([project(projection, aspect, postAt(inPicture.obstacle))])}
              />
            )}
          </svg>
        </svg>
      )}
      {fromAbove && <FromAbove lane={fromAbove} />}
    </>
  );
});

/** A camera seldom sees the ground just ahead, where the robot would stop. */
function FromAbove({ lane }: { lane: Lane }) {
  const half = Math.max(1, ...lane.robot.map(({ x, y }) => 4 * Math.hypot(x, y)));
  const place = (polygon: Point[]): Point[] => polygon.map(({ x, y }) => ({ x: -y / half, y: -x / half }));
  const [obstacle] = place(lane.obstacle ? [lane.obstacle] : []);
  return (
    <svg
      className="lane above"
      viewBox="-1 -1 2 2"
      data-blocked={!!obstacle}
      role="img"
      aria-label="Lane from above"
    >
      <path className="robot" d={pathOf([place(lane.robot)])} />
      <Shapes lane={lane} place={place} />
      {obstacle && <circle className="obstacle" cx={obstacle.x} cy={obstacle.y} r={0.07} />}
    </svg>
  );
}

function Shapes({ lane, place }: { lane: Lane; place(polygon: Point[]): Point[] }) {
  return (
    <>
      <path className="swept" d={pathOf(lane.swept.map(place))} />
      <path className="stop" d={pathOf([place(lane.stop)])} />
    </>
  );
}

/** Upright, and turned towards the base's origin. */
function postAt({ x, y }: Point) {
  const across = POST.halfWidthM / (Math.hypot(x, y) || 1);
  const corner = (side: number, z: number) => ({ x: x - side * y * across, y: y + side * x * across, z });
  return [corner(-1, 0), corner(1, 0), corner(1, POST.heightM), corner(-1, POST.heightM)];
}

/** A lane has hundreds of numbers in each frame, and whole ones become text far sooner than by `toFixed`. */
const numberText = (value: number): string => `${Math.round(1e4 * value)}e-4`;

function pathOf(polygons: Point[][]): string {
  return polygons
    .filter((polygon) => polygon.length > 0)
    .map((polygon) => `M${polygon.map(({ x, y }) => `${numberText(x)} ${numberText(y)}`).join(" ")}Z`)
    .join("");
}
