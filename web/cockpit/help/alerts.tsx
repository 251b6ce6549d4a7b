import "./help.css";
import { Hand } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type HelpRequest, type Hub, permissionsOf } from "../../sdk/index.ts";
import { useValue } from "../common/hooks.ts";
import { alertKey, queueOf, useHelpActions, useHelpQueue } from "./queue.ts";

/** A failed claim covers the alerts, so it goes by itself. */
const PROBLEM_SHOWN_MS = 5000;

interface AlertProps {
  hub: Hub;
  /** The first is shown, and the rest are counted. */
  requests: HelpRequest[];
  className: string;
  mayClaim: boolean;
  children?: ReactNode;
}

/** The region is always there, so that a screen reader announces what enters it. */
function Alert({ hub, requests: [first, ...others], className, mayClaim, children }: AlertProps) {
  const { claim, busy, problem, dismissProblem } = useHelpActions(hub);
  useEffect(() => {
    if (!problem) return undefined;
    const timer = setTimeout(dismissProblem, PROBLEM_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [problem, dismissProblem]);
  return (
    <section className={className} aria-label="Help alert" aria-live="polite">
      {problem && (
        <div className="help-alert">
          <p>{problem}</p>
          <button type="button" onClick={dismissProblem}>
            OK
          </button>
        </div>
      )}
      {first && !problem && (
        <div className="help-alert">
          <Hand />
          <p title={first.reason}>
            <strong>{`${first.robot} needs help`}</strong>
            {others.length > 0 && ` (and ${others.length} more)`}
            <span>{first.operator ? `${first.operator} is on it: ${first.reason}` : first.reason}</span>
          </p>
          {mayClaim && first.state === "waiting" && permissionsOf(hub.session).drive && (
            <button
              key={first.id}
              type="button"
              className="primary"
              disabled={busy}
              onClick={() => claim(first)}
            >
              Claim
            </button>
          )}
          {children}
        </div>
      )}
    </section>
  );
}

/** At the desk: the request that has waited longest. What a person has seen here does not follow them into a cockpit. */
export function DeskAlert({ hub, hidden }: { hub: Hub; hidden: boolean }) {
  const { requests } = useHelpQueue(hub);
  useEffect(() => queueOf(hub).acknowledged.set(new Set(requests.map(alertKey))), [hub, requests]);
  const waiting = hidden ? [] : requests.filter(({ state }) => state === "waiting");
  return <Alert hub={hub} requests={waiting} className="desk-alert" mayClaim />;
}

/** In a cockpit: the newest request. It lies over the panels, so that no control moves under a driver's hand. */
export function CockpitAlert({ hub, robot, driving }: { hub: Hub; robot: string; driving: boolean }) {
  const { requests, state } = useHelpQueue(hub);
  const { acknowledged } = queueOf(hub);
  const seen = useValue(acknowledged);
  const [putOff, setPutOff] = useState<ReadonlySet<string>>(new Set());
  const [atArrival, setAtArrival] = useState<ReadonlySet<string>>();
  if (!atArrival && state === "live") setAtArrival(new Set(requests.map(({ id }) => id)));

  const isNews = (request: HelpRequest): boolean => {
    if (request.robot !== robot) return request.state === "waiting" && !seen.has(alertKey(request));
    // The bar already shows what a rule finds while this person watches.
    const matters = request.cause === "asked" || atArrival?.has(request.id);
    return Boolean(matters) && !request.mine && !putOff.has(request.id);
  };
  const news = requests.filter(isNews).sort((a, b) => +b.updatedAt - +a.updatedAt);
  const later = (): void => {
    acknowledged.set(new Set(requests.map(alertKey)));
    setPutOff(new Set(requests.map(({ id }) => id)));
  };
  // Claiming another robot would leave this one, so a driver first gives up control.
  return (
    <Alert
      hub={hub}
      requests={news}
      className="cockpit-alert"
      mayClaim={!driving || news[0]?.robot === robot}
    >
      <button type="button" onClick={later}>
        Later
      </button>
    </Alert>
  );
}
