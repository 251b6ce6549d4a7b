import { useState } from "react";
import { type Hub, type Member, Role } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { explain } from "../common/format.ts";
import { useRobot, useValue } from "../common/hooks.ts";
import { SignOut } from "../entry/sign-out.tsx";

const ROLES: Partial<Record<Role, string>> = {
  [Role.VIEWER]: "Viewer",
  [Role.DRIVER]: "Driver",
  [Role.ADMIN]: "Admin",
};

export function People({ hub, onSignedOut }: { hub: Hub; onSignedOut(notice?: string): void }) {
  const { company, drive, session } = useRobot();
  const members = useValue(company);
  const driver = useValue(drive.state)?.driver;
  const [problem, setProblem] = useState<string>();
  const end = ({ sessionId }: Member): void => {
    setProblem(undefined);
    hub.endSession(sessionId).catch((error: unknown) => setProblem(explain(error)));
  };

  return (
    <div className="people">
      <ul>
        {members.map((member) => {
          const you = member.sessionId === session.id;
          return (
            <li key={member.sessionId}>
              <div>
                <strong>{member.name}</strong>
                <span className="aside">
                  {ROLES[member.role]}
                  {you && ", you"}
                </span>
              </div>
              {member.sessionId === driver?.sessionId && <Badge tone="accent">Driving</Badge>}
              {session.role === Role.ADMIN && !you && (
                <button type="button" onClick={() => end(member)}>
                  End session
                </button>
              )}
            </li>
          );
        })}
      </ul>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
      <SignOut hub={hub} onSignedOut={onSignedOut} />
    </div>
  );
}
