import { DRIVE_CHANNEL } from "../drive/protocol.ts";
import type { Channel } from "../gen/reins/v1/channel_pb.ts";
import { beyondSpeedLimit, type Holder, hasScope } from "../permit/gate.ts";
import { checkValue, PublishError } from "./publish.ts";

/** The checks that the router makes, and the robot makes again. It throws a PublishError. */
export function checkPublish(
  name: string,
  channel: Channel | undefined,
  holder: Holder,
  json: string,
): asserts channel is Channel {
  const quoted = JSON.stringify(name.slice(0, 200));
  if (name === DRIVE_CHANNEL)
    throw new PublishError("not_publishable", `${quoted} is the drive output: take control, or call Move`);
  if (!channel) throw new PublishError("not_publishable", `the robot has no channel ${quoted}`);
  if (!channel.shared)
    throw new PublishError("not_publishable", `${quoted} is not declared with publish: shared`);
  if (!hasScope(holder, channel.requiredScope))
    throw new PublishError("missing_scope", `${quoted} needs the scope "${channel.requiredScope}"`);
  if (channel.moves && holder.maxSpeed !== undefined)
    throw new PublishError("not_permitted", beyondSpeedLimit(quoted, holder.maxSpeed));
  checkValue(json);
}

export function tooFast({ name, maxHz }: Channel, whose: string): PublishError {
  return new PublishError("too_fast", `"${name}" takes ${maxHz} values a second from ${whose}`);
}
