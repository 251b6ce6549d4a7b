import { useEffect, useState } from "react";
import type { Incident, Twist } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { fixed } from "../common/format.ts";
import { useValue } from "../common/hooks.ts";
import { clockText } from "../timeline/playback.ts";
import { TimelineControls } from "../timeline/timeline.tsx";
import { IncidentPlayer } from "./player.ts";
import type { Screen } from "./screen.ts";
import { describeMark, msOf, whenOf } from "./words.ts";

/** A jump to a mark lands this many seconds before it, to show what led to it. */
const LEAD_IN_S = 5;
const MAX_VALUE_LENGTH = 300;

export function Viewer({ file, incident }: { file: Blob; incident: Incident }) {
  const [opened, setOpened] = useState<IncidentPlayer | Error>();
  const firstMarkMs = msOf(incident.marks[0]?.time);
  useEffect(() => {
    const opening = IncidentPlayer.open(file);
    opening.then((player) => {
      player.control({ position: firstMarkMs / 1000 - player.start - LEAD_IN_S });
      setOpened(player);
    }, setOpened);
    return () => void opening.then((player) => player.close()).catch(() => {});
  }, [file, firstMarkMs]);

  return (
    <section className="incident-viewer" aria-label="Recording">
      {opened instanceof Error && (
        <p className="problem" role="alert">
          The incident’s file cannot be read: {opened.message}
        </p>
      )}
      {opened instanceof IncidentPlayer && (
        <>
          <div className="incident-cameras">
            {[...opened.cameras].map(([id, { name, screen }]) => (
              <Picture key={id} name={name} screen={screen} />
            ))}
            {opened.cameras.size === 0 && <p className="notice">No camera was recorded.</p>}
          </div>
          <Position player={opened} incident={incident} />
        </>
      )}
    </section>
  );
}

function Picture({ name, screen }: { name: string; screen: Screen }) {
  const problem = useValue(screen.problem);
  return (
    <figure aria-label={name}>
      <div hidden={problem !== ""} ref={(holder) => holder?.replaceChildren(screen.canvas)} />
      {problem && <p className="notice">{problem}</p>}
      <figcaption>{name}</figcaption>
    </figure>
  );
}

/** Everything that changes with the position. */
function Position({ player, incident }: { player: IncidentPlayer; incident: Incident }) {
  const control = useValue(player.playback);
  const problem = useValue(player.problem);
  const { start, duration, values, unshown } = player;
  const name = whenOf(incident);
  const playback = { ...control, name, duration, time: start + control.position };
  return (
    <>
      <div className="incident-facts">
        <div className="incident-actions">
          {incident.marks.map((mark, index) => {
            const position = msOf(mark.time) / 1000 - start;
            return (
              <button
                // biome-ignore lint/suspicious/noArrayIndexKey: a kept incident's marks never change
                key={index}
                type="button"
                onClick={() => player.control({ position: position - LEAD_IN_S })}
              >
                {clockText(Math.max(position, 0))} <span>{describeMark(mark)}</span>
              </button>
            );
          })}
        </div>
        <dl>
          {factsOf(values).map(([label, text]) => (
            <div key={label} className={label === "Last stop" ? "wide" : undefined}>
              <dt>{label}</dt>
              <dd>{text}</dd>
            </div>
          ))}
          {[...values]
            .filter(([topic]) => !topic.startsWith("/reins/"))
            .map(([topic, text]) => (
              <div key={`channel ${topic}`} className="wide">
                <dt>{topic}</dt>
                <dd>{text.slice(0, MAX_VALUE_LENGTH)}</dd>
              </div>
            ))}
        </dl>
        {unshown.length > 0 && (
          <p className="aside">
            For {unshown.join(", ")}, download the incident and open it with <code>reins replay FILE</code>.
          </p>
        )}
      </div>
      <footer className="timeline">
        <p className="timeline-name" title={name}>
          <Badge tone="accent">
            <strong>Recording</strong> {name}
          </Badge>
        </p>
        <TimelineControls playback={playback} asked={{}} ask={player.control} problem={problem} />
      </footer>
    </>
  );
}

interface State {
  driver?: string;
  latched_by?: string;
  local?: boolean;
  last_stop?: { message: string };
}

function factsOf(values: ReadonlyMap<string, string>): [string, string][] {
  const read = <T,>(topic: string): T | undefined =>
    JSON.parse(values.get(`/reins/${topic}`) ?? "null") ?? undefined;
  const [state, output] = [read<State>("state"), read<{ twist: Twist }>("output")];
  const { vx, vy, wz } = output?.twist ?? { vx: 0, vy: 0, wz: 0 };
  const ifKnown = (text: string): string => (state ? text : "Not recorded");
  return [
    ["Driver", ifKnown(state?.local ? "Local gamepad" : (state?.driver ?? "None"))],
    ["To the motors", output ? `${fixed(vx)}, ${fixed(vy)} m/s, ${fixed(wz)} rad/s` : "Nothing yet"],
    ["Emergency stop", ifKnown(state?.latched_by === undefined ? "Clear" : `Latched by ${state.latched_by}`)],
    ["Last stop", ifKnown(state?.last_stop?.message ?? "None")],
  ];
}
