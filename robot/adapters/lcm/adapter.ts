import { decodeLcm } from "../../../protocol/encodings/lcm/decode.ts";
import { fingerprintIn, type LcmSchema, lcmEncodingId } from "../../../protocol/encodings/lcm/schema.ts";
import { every, within } from "../../../util/async/lifetime.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";
import { DECODERS } from "../../bridge/channels/built-in.ts";
import {
  type CameraOptions,
  type GraphRules,
  type Inspect,
  type Robot,
  rx,
  type Twist,
  tx,
} from "../../index.ts";
import type { Adapter, AdapterContext, ChannelSettings } from "../adapter.ts";
import { captureTimer } from "../messages/capture-times.ts";
import { Frames } from "../messages/frames.ts";
import { type ObstacleSource, obstacleReader } from "../messages/obstacles.ts";
import { isPlaced } from "../messages/standard.ts";
import type { TfMessage } from "../messages/types.ts";
import { LcmBus, lcmGroup } from "./bus.ts";
import { Catalogue, FLAG, typeInName } from "./catalogue.ts";
import { encodeLcm } from "./encode.ts";
import { inspectLcm } from "./inspect.ts";
import {
  firstNonSpeedMember,
  outgoing,
  readTwist,
  stamped,
  twistMembers,
  velocityMembers,
} from "./members.ts";
import type { LcmOptions } from "./motors.ts";
import type { LcmMessage } from "./packets.ts";
import { encoderFor, pictureIn } from "./shapes.ts";
import { jointsIn } from "./streams.ts";

/** LCM keeps nothing for late readers, so a flag is repeated. */
const FLAG_REPEAT_MS = 500;
/** UDP may lose one. */
const CANCEL_COPIES = 3;
const MAX_MATCHES = 1000;
const MAX_COMPLAINTS = 100;
const TF_CHANNEL = /(^|\/)tf(_static)?(#|$)/i;

export class LcmAdapter implements Adapter {
  readonly #log: Log;
  readonly #life: AbortController;
  readonly #options: LcmOptions;
  readonly #bus: LcmBus;
  readonly #catalogue: Catalogue;
  readonly #frames = new Frames();
  readonly #complaints = new Set<string>();
  /** A pattern leaves these alone, so that it is no way round another entry's scope. */
  readonly #named = new Set<string>();
  #followsTf = false;

  constructor({ log, signal }: AdapterContext, options: LcmOptions = {}) {
    this.#log = log;
    this.#life = within(signal);
    this.#options = options;
    this.#bus = new LcmBus(lcmGroup(options.url), log);
    this.#catalogue = new Catalogue(options.schemas);
  }

  camera(robot: Robot, name: string, channel: string, options: CameraOptions): void {
    this.#named.add(channel);
    robot.addCamera(name, {
      ...options,
      source: (camera, signal) => {
        const timer = captureTimer();
        this.#listen(
          (each) => each === channel,
          signal,
          (message) => {
            const schema = this.#recognise(message);
            const read = pictureIn(schema);
            if (!read) throw new Error(`${schema.type} is no picture`);
            const decoded = decodeLcm(schema, message.data);
            camera.send(read(decoded), timer(decoded, { monotonicMs: monotonicMs(), wallMs: Date.now() }));
          },
        );
      },
    });
  }

  rx(robot: Robot, name: string, address: string, settings: ChannelSettings): void {
    const isPattern = address.includes("*");
    const type = settings.type ?? typeInName(address);
    if (!isPattern) this.#named.add(address);
    if (type && !isPattern)
      return void this.#declare(robot, name, address, this.#catalogue.schema(type), settings);
    const pattern = new RegExp(`^${address.split("*").map(RegExp.escape).join(".*")}$`);
    const declared = new Set<string>();
    const waiting = within(this.#life.signal);
    const isNew = (channel: string): boolean =>
      !declared.has(channel) && pattern.test(channel) && !(isPattern && this.#named.has(channel));
    const declare = (message: LcmMessage): void => {
      const { channel, data } = message;
      if (declared.size >= MAX_MATCHES)
        throw new Error(`${address} matches more than ${MAX_MATCHES} channels`);
      const schema = this.#recognise(message);
      declared.add(channel);
      this.#named.add(channel);
      const own = isPattern ? channel.replace(/#.*/, "") : name;
      this.#declare(robot, own, channel, schema, settings)(data);
      if (!isPattern) waiting.abort();
    };
    this.#listen(isNew, waiting.signal, (message) => {
      let problem: string | undefined;
      try {
        declare(message);
      } catch (error) {
        problem = `${address}: ${(error as Error).message}`;
        throw error;
      } finally {
        if (!isPattern) robot.explainChannel(name, problem);
      }
    });
  }

  tx(
    robot: Robot,
    name: string,
    channel: string,
    { type, encoding = "json.v1", ...options }: ChannelSettings,
  ): void {
    const schema = this.#catalogue.schema(type ?? typeInName(channel) ?? "");
    const { decode } = DECODERS[encoding as keyof typeof DECODERS];
    const decoder = {
      id: encoding,
      decode: (...given: Parameters<typeof decode>): Uint8Array => {
        const message = outgoing(schema, encoding, decode(...given), this.#frames.mapFrame);
        return encodeLcm(schema, stamped(schema, message, Date.now()));
      },
    };

    robot.addChannel(name, tx(decoder, { ...options, on: (data) => this.#bus.publish({ channel, data }) }));
  }

  local(channel: string, listener: (twist: Twist) => void): void {
    const { twist = {} } = this.#options;
    this.#listen(
      (each) => each === channel,
      this.#life.signal,
      (message) => {
        const schema = this.#recognise(message);
        // The gamepad may use another type than the base.
        const members = twistMembers(schema, firstNonSpeedMember(schema, twist) ? {} : twist);
        listener(readTwist(decodeLcm(schema, message.data), members));
      },
    );
  }

  odometry(channel: string, listener: (twist: Twist) => void, optional: boolean): void {
    const life = within(this.#life.signal);
    this.#listen(
      (each) => each === channel,
      life.signal,
      (message) => {
        const schema = this.#recognise(message);
        const members = velocityMembers(schema, this.#options.twist);
        if (members) return listener(readTwist(decodeLcm(schema, message.data), members));
        life.abort();
        if (!optional)
          throw new Error(`${schema.type} holds no velocity: give Odometry, or a type like the base's`);
      },
    );
  }

  obstacles(channel: string, source: ObstacleSource): void {
    let read: ReturnType<typeof obstacleReader> | undefined;
    this.#followTf();
    this.#listen(
      (each) => each === channel,
      this.#life.signal,
      (message) => {
        const schema = this.#recognise(message);
        read ??= obstacleReader(schema.type, this.#frames, source);
        read(() => decodeLcm(schema, message.data), { monotonicMs: monotonicMs(), wallMs: Date.now() });
      },
    );
  }

  joints(channel: string, listener: (positions: Record<string, number>) => void): void {
    this.#listen(
      (each) => each === channel,
      this.#life.signal,
      (message) => {
        const schema = this.#recognise(message);
        listener(jointsIn(schema, decodeLcm(schema, message.data), this.#options.jointStates));
      },
    );
  }

  cancel(channel: string): () => void {
    return () => {
      for (let copy = 0; copy < CANCEL_COPIES; copy++) this.#sendFlag(channel, true);
    };
  }

  flag(channel: string): (on: boolean) => void {
    let current: boolean | undefined;
    every(FLAG_REPEAT_MS, this.#life.signal, () => current !== undefined && this.#sendFlag(channel, current));
    return (on) => {
      current = on;
      this.#sendFlag(channel, on);
    };
  }

  inspect(inspect: Inspect, rules: GraphRules): void {
    inspectLcm(inspect, rules, {
      catalogue: this.#catalogue,
      listen: this.#listen.bind(this),
      signal: this.#life.signal,
    });
  }

  close(): Promise<void> {
    this.#life.abort();
    return this.#bus.close();
  }

  /** Returns what sends a message on the new channel. */
  #declare(
    robot: Robot,
    name: string,
    channel: string,
    schema: LcmSchema,
    settings: ChannelSettings,
  ): (data: Uint8Array) => void {
    const { type: _type, encoding = lcmEncodingId(schema), ...options } = settings;
    const encoder = encoderFor(schema, encoding, this.#frames);
    if (isPlaced(encoding)) this.#followTf();
    const source = (send: (data: Uint8Array) => void, signal: AbortSignal): void =>
      this.#listen(
        (each) => each === channel,
        signal,
        ({ data }) => send(data),
      );
    return robot.addChannel(name, rx<Uint8Array>(encoder, { ...options, source })).send;
  }

  #followTf(): void {
    if (this.#followsTf || !this.#catalogue.has("tf2_msgs.TFMessage")) return;
    this.#followsTf = true;
    const schema = this.#catalogue.schema("tf2_msgs.TFMessage");
    this.#listen(
      (channel) => TF_CHANNEL.test(channel),
      this.#life.signal,
      ({ channel, data }) =>
        this.#frames.add(decodeLcm(schema, data) as unknown as TfMessage, /_static/i.test(channel)),
    );
  }

  #recognise({ channel, data }: LcmMessage): LcmSchema {
    const schema = this.#catalogue.recognise(channel, data);
    if (schema) return schema;
    throw new Error(`no type in lcm.schemas has its fingerprint, ${fingerprintIn(data)}`);
  }

  /** What the listener throws is logged, once for each channel. */
  #listen(
    wants: (channel: string) => boolean,
    signal: AbortSignal,
    listener: (message: LcmMessage) => void,
  ): void {
    this.#bus.subscribe(wants, within(signal, this.#life.signal).signal, (message) => {
      try {
        listener(message);
      } catch (error) {
        this.#complain(message.channel, error as Error);
      }
    });
  }

  #sendFlag(channel: string, on: boolean): void {
    const data = encodeLcm(this.#catalogue.schema(FLAG), { data: on });
    this.#bus.publish({ channel, data }).catch((error: Error) => this.#complain(channel, error));
  }

  #complain(channel: string, { message }: Error): void {
    if (this.#complaints.has(channel) || this.#complaints.size >= MAX_COMPLAINTS) return;
    this.#complaints.add(channel);
    this.#log.warn(`LCM channel ${JSON.stringify(channel)}: ${message}`);
  }
}
