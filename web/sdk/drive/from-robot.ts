import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import { onAbort } from "../../../lib/async/lifetime.ts";
import { BRIDGE_IDENTITY } from "../../../lib/sfu/identity.ts";
import type { Packets } from "../../../lib/sfu/packets.ts";

/** Listens to one SFU topic. Any viewer can send on it, so only the robot's own packets count. */
export function fromRobot<Schema extends DescMessage>(
  packets: Packets,
  topic: string,
  schema: Schema,
  signal: AbortSignal,
  listener: (message: MessageShape<Schema>) => void,
): void {
  const leave = packets.on(topic, (data, from) => {
    if (from === BRIDGE_IDENTITY) listener(fromBinary(schema, data));
  });
  onAbort(signal, leave);
}
