import { useState } from "react";
import { Code, ConnectError, type Hub, type Member, Role } from "../../sdk/index.ts";
import { ROLE_NAMES } from "../admin/words.ts";
import { Badge } from "../common/badge.tsx";
import { explain } from "../common/format.ts";
import { useRobot, useValue } from "../common/hooks.ts";
import { ADMIN_PAGE } from "../entry/session.ts";
import { SignOut } from "../entry/sign-out.tsx";

export function People({ hub, onSignedOut }: { hub: Hub; onSignedOut(notice?: string): void }) {
  const { id, company, drive, session } = useRobot();
  const members = useValue(company);
  const driver = useValue(drive.state)?.driver;
  const [problem, setProblem] = useState<string>();
  const [note, setNote] = useState("");
  // An ended session keeps its row. Otherwise the next row would move under the second click of a double click.
  const [ending, setEnding] = useState<{ member: Member; index: number; done: boolean }[]>([]);
  const endingOf = ({ sessionId }: Member) => ending.find(({ member }) => member.sessionId === sessionId);
  const rows = members.filter((member) => !endingOf(member));
  for (const { member, index } of [...ending].sort((a, b) => a.index - b.index))
    rows.splice(index, 0, member);

  const end = async (member: Member, index: number): Promise<void> => {
    const others = (all: typeof ending) => all.filter((entry) => entry.member !== member);
    setProblem(undefined);
    setNote("");
    setEnding((all) => [...all, { member, index, done: false }]);
    try {
      setNote(await putOff(hub, id, member));
      setEnding((all) => [...others(all), { member, index, done: true }]);
    } catch (error) {
      setProblem(explain(error));
      setEnding(others);
    }
  };

  return (
    <div className="people">
      <ul>
        {rows.map((member, index) => {
          const ended = endingOf(member);
          // People who share a key share its name.
          const sharesName = rows.some((other) => other !== member && other.name === member.name);
          const you = member.sessionId === session.id;
          return (
            <li key={member.sessionId}>
              <div>
                <strong>{member.name}</strong>
                <span className="aside">
                  {ROLE_NAMES[member.role]}
                  {sharesName && `, session ${member.sessionId.slice(0, 4)}`}
                  {you && ", you"}
                </span>
              </div>
              {member.sessionId === driver?.sessionId && <Badge tone="accent">Driving</Badge>}
              {session.role === Role.ADMIN && !you && (
                <button type="button" disabled={ended !== undefined} onClick={() => end(member, index)}>
                  {ended?.done ? "Ended" : "End session"}
                </button>
              )}
            </li>
          );
        })}
      </ul>
      {note && (
        <p className="note" role="status">
          {note}
        </p>
      )}
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
      {session.role === Role.ADMIN && (
        <a className="button" href={ADMIN_PAGE}>
          Keys, invites and the audit log
        </a>
      )}
      <SignOut hub={hub} onSignedOut={onSignedOut} />
    </div>
  );
}

/** Ends the session, or bans it from this robot if it reaches others that this admin does not. Returns what to say. */
async function putOff(hub: Hub, robot: string, { sessionId, name }: Member): Promise<string> {
  try {
    const { keyName } = await hub.endSession(sessionId);
    return (
      keyName &&
      `The key “${keyName}” still works, and a program that uses it is back with its next call. To keep it out, remove the key.`
    );
  } catch (error) {
    if (ConnectError.from(error).code !== Code.NotFound) throw error;
    await hub.admin.ban(robot, sessionId);
    return `${name} is kept off ${robot} for an hour, and can still use other robots.`;
  }
}
