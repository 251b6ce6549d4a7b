import { type SubmitEvent, useState } from "react";
import type { Hub } from "../../sdk/index.ts";
import { fieldsOf, useList, useRequest } from "./hooks.ts";
import { Confirmed, Problem, Rows, Secret } from "./parts.tsx";
import { when } from "./words.ts";

const THIS_MACHINE = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function Invites({ hub }: { hub: Hub }) {
  const { value: invites, error, reload } = useList(hub.admin.invites);
  const { busy, problem, run } = useRequest();
  const [made, setMade] = useState<{ robot: string; command: string; words: string }>();

  const submit = (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    const field = fieldsOf(event);
    const robot = field("robot");
    return run(async () => {
      const { command, replacesKey, expireTime } = await hub.admin.invite(robot, field("url"));
      const replaces = replacesKey ? ` It replaces the key that ${robot} has now.` : "";
      setMade({
        robot,
        command,
        words: `Run this on ${robot} by ${when(expireTime)}. It works once.${replaces}`,
      });
      reload();
    });
  };
  const cancel = async (robot: string): Promise<void> => {
    await hub.admin.cancelInvite(robot);
    if (made?.robot === robot) setMade(undefined);
    reload();
  };
  const rows = invites?.map(({ robot, by, expireTime }) => ({
    id: robot,
    title: robot,
    detail: `By ${by || "reins invite"} · expires ${when(expireTime)}`,
    actions: (
      <Confirmed question="Its line will no longer work." act={() => cancel(robot)}>
        Cancel invite
      </Confirmed>
    ),
  }));

  return (
    <>
      <section aria-label="Invite a robot">
        <h2>Invite a robot</h2>
        <form className="fields" onSubmit={submit}>
          <label>
            Robot id
            <input name="robot" required autoCapitalize="none" placeholder="As in its robot file" />
          </label>
          <label>
            Hub address to dial
            <input
              name="url"
              type="url"
              placeholder="Its own"
              defaultValue={THIS_MACHINE.test(new URL(hub.url).hostname) ? "" : hub.url}
            />
          </label>
          <button type="submit" className="primary" disabled={busy}>
            Invite
          </button>
        </form>
        <Problem>{problem}</Problem>
        {made && (
          <Secret label="The line to run" text={made.command}>
            {made.words}
          </Secret>
        )}
      </section>
      <Rows title="Unused invites" rows={rows} error={error} empty="There are none." />
    </>
  );
}
