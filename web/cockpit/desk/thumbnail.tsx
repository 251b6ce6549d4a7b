import { useEffect, useRef, useState } from "react";
import {
  Code,
  ConnectError,
  type FleetRobot,
  type Hub,
  ThumbnailAccess,
  typedReasonOf,
} from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { usePageVisible } from "../common/hooks.ts";
import { useInView } from "./in-view.ts";

const REFRESH_MS = 10_000;
/** The wait after a failure doubles. The first is short, since a robot that has just returned is listed before its video link is up. */
const RETRY_MS = { first: 2000, most: 30_000 };
/** A row that only scrolls past asks for nothing. */
const DWELL_MS = 400;
/** A picture that no newer one has replaced by then is taken down. */
const MAX_AGE_MS = 2 * REFRESH_MS;

const NO_PICTURE: Partial<Record<ThumbnailAccess, string>> = {
  [ThumbnailAccess.ENCRYPTED]: "Encrypted",
  [ThumbnailAccess.NO_CAMERA]: "No camera",
};

/** `robot` is undefined unless it is online and answering. */
export function Thumbnail({ hub, robot }: { hub: Hub; robot: FleetRobot | undefined }) {
  const access = robot?.status?.thumbnail ?? ThumbnailAccess.UNSPECIFIED;
  const offered = access === ThumbnailAccess.OPEN || access === ThumbnailAccess.CONSENT;
  return (
    <div className="desk-thumbnail">
      {robot && offered ? <Picture key={access} hub={hub} robot={robot} /> : NO_PICTURE[access]}
    </div>
  );
}

/**
 * A robot that wants consent is asked only at a press, and after any failure only at another. So is one that has refused
 * this session, as under a ban.
 */
function Picture({ hub, robot }: { hub: Hub; robot: FleetRobot }) {
  const [consent, setConsent] = useState<"not_asked" | "asked" | "given">("not_asked");
  const [url, setUrl] = useState<string>();
  const [error, setError] = useState<unknown>();
  const refused = error !== undefined && ConnectError.from(error).code === Code.PermissionDenied;
  const needsPress = refused || robot.status?.thumbnail === ThumbnailAccess.CONSENT;
  const frame = useRef<HTMLDivElement>(null);
  const inView = useInView(frame);
  const seen = usePageVisible() && inView;
  const wanted = seen && (!needsPress || consent !== "not_asked");
  // Leaving the view withdraws an open question, and coming back must not ask it again.
  if (!seen && consent === "asked") setConsent("not_asked");
  const latest = useRef(robot);
  latest.current = robot;

  useEffect(() => {
    if (!wanted) return undefined;
    const life = new AbortController();
    let retryMs = RETRY_MS.first;
    const refresh = async (): Promise<void> => {
      try {
        const jpeg = await hub.fleet.thumbnail(latest.current, life.signal);
        if (life.signal.aborted) return;
        setUrl(URL.createObjectURL(jpeg));
        setError(undefined);
        setConsent("given");
        timer = setTimeout(refresh, REFRESH_MS);
        retryMs = RETRY_MS.first;
      } catch (failure) {
        if (life.signal.aborted) return;
        setUrl(undefined);
        setError(failure);
        setConsent("not_asked");
        timer = setTimeout(refresh, retryMs);
        retryMs = Math.min(2 * retryMs, RETRY_MS.most);
      }
    };
    let timer = setTimeout(refresh, DWELL_MS);
    return () => {
      life.abort();
      clearTimeout(timer);
    };
  }, [hub, wanted]);

  useEffect(() => {
    if (!url) return undefined;
    const expiry = setTimeout(() => setUrl(undefined), MAX_AGE_MS);
    return () => {
      clearTimeout(expiry);
      URL.revokeObjectURL(url);
    };
  }, [url]);

  const refusal = typedReasonOf(error)?.reason === "banned" ? "No access" : "Declined";
  return (
    <div ref={frame} title={error === undefined ? undefined : explain(error)}>
      {url && <img src={url} alt={`What ${robot.id} sees`} />}
      {needsPress && consent === "not_asked" && (
        <button type="button" onClick={() => setConsent("asked")}>
          {refused ? `${refusal}. Ask again` : "Ask to see"}
        </button>
      )}
      {needsPress && consent === "asked" && "Asking"}
      {!needsPress && error !== undefined && "No picture"}
    </div>
  );
}
