import { createContext, use, useCallback, useLayoutEffect } from "react";
import type { CameraView } from "../../sdk/index.ts";
import { Badge, type Tone } from "../common/badge.tsx";
import { duration } from "../common/format.ts";
import { usePolled, useRobot, useTick, useValue } from "../common/hooks.ts";

const PROBE_MS = 1000;
const PROBE_TIMEOUT_MS = 2000;
const REFRESH_MS = 250;
const VIDEO_HOPS = {
  none: "Video age",
  webrtc: "Video age",
  websocket: "Video age, by hub",
  jpeg: "Video age, JPEG",
};

/** The large pictures on the screen. The bar shows the age of the oldest. */
export const MainViews = createContext(new Set<CameraView>());

/** Each hop between the person and the motors, and how long it takes. `onSilent` is told whether one does not answer. */
export function Hops({ hubUrl, onSilent }: { hubUrl: string; onSilent(silent: boolean): void }) {
  const { link, silent: robotSilent, drive, manifest } = useRobot();
  const online = useValue(link).state === "online";
  // A change of the link asks again at once, since an earlier answer cannot say whether the hub or the robot is away.
  const probe = usePolled(
    useCallback(
      () =>
        timeHub(hubUrl).then(
          (ms) => ({ online, ms }),
          () => ({ online, ms: undefined }),
        ),
      [hubUrl, online],
    ),
    PROBE_MS,
  ).value;
  const hub = probe?.online === online ? probe : undefined;
  const hubAnswers = hub?.ms !== undefined;
  // Only the hub knows whether the robot is there, so its last word counts for nothing once it stops answering.
  const unknown = !hubAnswers && (hub !== undefined || !online);
  const presence = unknown ? "unknown" : !online ? "offline" : robotSilent.get() ? "no answer" : "online";
  useLayoutEffect(() => onSilent(presence !== "online"), [presence, onSilent]);
  useTick(REFRESH_MS);
  const offer = manifest.get().drive;
  const feedback = drive.feedback.get();
  const silent = feedback?.cause?.code === "no_beacon";
  const slow = (feedback?.roundTripMs ?? 0) > (offer?.maxAgeMs ?? 0) / 2;
  const [picture] = [...use(MainViews)]
    .map(({ state }) => state.get())
    .sort((a, b) => (b.ageMs ?? 0) - (a.ageMs ?? 0));

  return (
    <dl className="hops">
      <Hop name="Hub" tone={!hub ? "quiet" : hubAnswers ? "good" : "danger"}>
        {!hub ? "asking" : hub.ms === undefined ? "no answer" : duration(hub.ms)}
      </Hop>
      <Hop name="Robot" tone={presence === "online" ? "good" : "danger"}>
        {presence}
      </Hop>
      {picture && (
        <Hop
          name={VIDEO_HOPS[picture.via]}
          tone={picture.stale ? "danger" : picture.ageMs === undefined ? "quiet" : "good"}
        >
          {picture.ageMs === undefined
            ? "none yet"
            : `${picture.stale ? "stale " : ""}${duration(picture.ageMs)}`}
        </Hop>
      )}
      {offer && (
        <Hop
          name={feedback?.path === "hub" ? "Round trip, by hub" : "Round trip"}
          tone={!feedback ? "quiet" : silent ? "danger" : slow ? "warn" : "good"}
        >
          {!feedback
            ? "idle"
            : silent
              ? "no answer"
              : `${slow ? "slow " : ""}${duration(feedback.roundTripMs ?? 0)}`}
        </Hop>
      )}
    </dl>
  );
}

function Hop({ name, tone, children }: { name: string; tone: Tone; children: string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <Badge tone={tone}>{children}</Badge>
      </dd>
    </div>
  );
}

/** By the browser's own timing of the request, which a busy page does not lengthen. */
async function timeHub(url: string): Promise<number> {
  const startMs = performance.now();
  const response = await fetch(`${url}/healthz`, {
    cache: "no-store",
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  });
  await response.text();
  // A proxy may keep this path from the hub, and answers with a 5xx only when the hub is away.
  if (response.status >= 500) throw new Error(`the hub answers ${response.status}`);
  const timing = performance.getEntriesByName(response.url).at(-1) as PerformanceResourceTiming | undefined;
  performance.clearResourceTimings();
  return timing ? timing.responseStart - timing.requestStart : performance.now() - startMs;
}
