import type { Hub, Session } from "../../sdk/index.ts";
import { useList } from "./hooks.ts";
import { Confirmed, Problem, Rows } from "./parts.tsx";
import { ROLE_NAMES, rights, when } from "./words.ts";

const BAN_MINUTES = { "5 minutes": 5, "1 hour": 60, "1 day": 24 * 60, "30 days": 30 * 24 * 60 };
const ORIGINS = { keyId: "by key", pinId: "by PIN", userId: "by single sign-on" };

export function Sessions({ hub }: { hub: Hub }) {
  const { admin, session: own } = hub;
  const members = useList(admin.members);
  const bans = useList(admin.bans);
  const sessions = useList(hub.sessions);
  const reload = (): void => {
    for (const list of [members, bans, sessions]) list.reload();
  };
  const titleOf = (name: string, id: string): string => (id === own.id ? `${name} (you)` : name);

  const memberRows = members.value?.members.map(({ robot, sessionId, name, role }) => ({
    id: `${robot} ${sessionId}`,
    title: titleOf(name, sessionId),
    detail: `With ${robot} · ${ROLE_NAMES[role]} · session ${sessionId.slice(0, 4)}`,
    actions: sessionId !== own.id && (
      <Confirmed
        question={`This keeps ${name}, and anyone who shares their key, off ${robot}. They can still stop it, and use other robots.`}
        fields={
          <select name="minutes" aria-label="For how long" defaultValue={BAN_MINUTES["1 hour"]}>
            {Object.entries(BAN_MINUTES).map(([words, minutes]) => (
              <option key={words} value={minutes}>
                For {words}
              </option>
            ))}
          </select>
        }
        act={(form) => admin.ban(robot, sessionId, Number(form.get("minutes")) * 60_000).then(reload)}
      >
        Put off robot
      </Confirmed>
    ),
  }));
  const banRows = bans.value?.map(({ id, name, robot, by, expireTime }) => ({
    id,
    title: name,
    detail: `Off ${robot} until ${when(expireTime)} · by ${by}`,
    actions: (
      <Confirmed question={`${name} may use ${robot} again.`} act={() => admin.liftBan(id).then(reload)}>
        Let back
      </Confirmed>
    ),
  }));
  const sessionRows = sessions.value?.toSorted(newestFirst).map((session) => {
    const { id, name, origin, expireTime } = session;
    const how = origin.case ? ` ${ORIGINS[origin.case]}` : "";
    const stays = origin.case === "keyId" ? " The key still works: remove it to keep its holder out." : "";
    return {
      id,
      title: titleOf(name, id),
      detail: `${rights(session)} · session ${id.slice(0, 4)}${how} · until ${when(expireTime)}`,
      actions: id !== own.id && (
        <Confirmed question={`This signs ${name} out.${stays}`} act={() => hub.endSession(id).then(reload)}>
          End session
        </Confirmed>
      ),
    };
  });

  return (
    <>
      {members.value?.incomplete && (
        <Problem>A part of the hub does not answer, so people may be missing.</Problem>
      )}
      <Rows title="With a robot now" rows={memberRows} error={members.error} empty="Nobody is." />
      {(banRows?.length !== 0 || bans.error !== undefined) && (
        <Rows title="Kept off a robot" rows={banRows} error={bans.error} empty="Nobody is." />
      )}
      <Rows title="Signed in" rows={sessionRows} error={sessions.error} empty="Nobody is." />
    </>
  );
}

function newestFirst(a: Session, b: Session): number {
  return Number(b.expireTime?.seconds ?? 0) - Number(a.expireTime?.seconds ?? 0) || a.id.localeCompare(b.id);
}
