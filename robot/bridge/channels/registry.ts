import { MAX_CHANNELS } from "../../../protocol/channels/frame.ts";
import type { Channel } from "../../../protocol/gen/reins/v1/channel_pb.ts";
import { Value } from "../../../util/async/value.ts";
import type { TxChannel } from "./inputs.ts";
import { ChannelProblems } from "./problems.ts";
import type { RxChannel } from "./rx-channel.ts";

/** The manifest carries them all, in one message of at most 4 MiB. */
const MAX_SCHEMA_BYTES = 3 << 20;

/** The channels that the robot has now. */
export class ChannelRegistry {
  readonly rxChannels = new Map<string, RxChannel>();
  readonly txChannels = new Map<string, TxChannel>();
  /** Changes made in one turn of the event loop arrive as one. */
  readonly channels = new Value<ReadonlyMap<string, Channel>>(new Map());
  readonly problems: ChannelProblems;
  readonly #declared = new Map<string, Channel>();
  readonly #signal: AbortSignal;
  #schemaBytes = 0;
  #changed = false;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
    this.problems = new ChannelProblems(signal);
  }

  /** Throws when the name is taken or there is no room. The returned function withdraws it. */
  declare(channel: Channel): () => void {
    const { name, schema } = channel;
    if (this.#declared.has(name)) throw new Error(`channel "${name}" is declared already`);
    if (this.#declared.size >= MAX_CHANNELS)
      throw new Error(`channel "${name}": a robot has ${MAX_CHANNELS} channels at most`);
    if (this.#schemaBytes + schema.length > MAX_SCHEMA_BYTES)
      throw new Error(`channel "${name}": the schemas of a robot's channels have 3 MiB in all at most`);
    this.#declared.set(name, channel);
    this.#schemaBytes += schema.length;
    this.problems.update(name, { declared: true });
    this.#announce();
    return () => {
      for (const map of [this.#declared, this.rxChannels, this.txChannels]) map.delete(name);
      this.#schemaBytes -= schema.length;
      this.problems.update(name, { declared: false, encoder: undefined });
      this.#announce();
    };
  }

  #announce(): void {
    if (this.#changed) return;
    this.#changed = true;
    queueMicrotask(() => {
      this.#changed = false;
      // A bridge that closes has not withdrawn its channels. Its viewers learn that the link is down.
      if (this.#signal.aborted) return;
      // A hub must know that a withdrawn channel is expected back before it learns of the withdrawal.
      this.problems.announce();
      this.channels.set(new Map(this.#declared));
    });
  }
}
