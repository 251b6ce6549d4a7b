import { sentence } from "./format.ts";
import { Notice } from "./guard.tsx";
import { useRobot, useTick } from "./hooks.ts";

/** Why a panel has nothing to show, and what to do next. */
export function NoData({ channel, encoding }: { channel: string | undefined; encoding?: string }) {
  const { channels } = useRobot();
  useTick(1000);
  if (!channel) return <Notice title="No channel to show">Have the robot offer one as {encoding}.</Notice>;
  const { state, reason } = channels.status(channel);
  if (reason) return <Notice title={`${channel} cannot be shown`}>{sentence(reason)}</Notice>;
  if (state === "absent") {
    return <Notice title={`The robot offers no ${channel}`}>Check that name in the robot's layout.</Notice>;
  }
  return (
    <Notice title={`Nothing yet on ${channel}`}>
      If this lasts, check that its source on the robot runs.
    </Notice>
  );
}
