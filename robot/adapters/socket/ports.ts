import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import { fromJsonText, toJsonText } from "../../../protocol/encodings/json.ts";
import type { AnswerInputRequest, SendRequest } from "../../../protocol/gen/reins/v1/bridge_pb.ts";
import type { CallStream } from "../../../protocol/rpc/call-stream.ts";
import { PendingRequests } from "../../../protocol/rpc/pending-requests.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { ENCODERS } from "../../bridge/channels/built-in.ts";
import { BUILT_IN } from "../../bridge/channels/settings.ts";
import { type CameraOptions, type Encoded, type Robot, rx, tx } from "../../index.ts";
import type { Adapter, ChannelSettings } from "../adapter.ts";
import { messageFrom, takesJson } from "./values.ts";

/** Just past the viewer's own wait, so that the viewer is told that the outcome is unknown. */
const ANSWER_MS = 11_000;
/** A capture time further ahead than this is from another clock. */
const MAX_AHEAD_MS = 1000;

type Content = SendRequest["content"];
type Input = { id: number; json: string; viewer: string };

interface Port {
  kind: "camera" | "rx" | "tx";
  settings: object;
  watched?: ReadonlyValue<boolean>;
  send?(content: Content, captureMs?: number): void;
  receiver?: CallStream<Input>;
}

/** The cameras and channels that programs feed through the socket. */
export class SocketPorts implements Adapter {
  /** The names of those that someone watches. */
  readonly watched = new Value<string[]>([]);
  readonly #ports = new Map<string, Port>();
  readonly #life = new AbortController();
  readonly #questions = new PendingRequests<AnswerInputRequest["answer"]>(this.#life.signal);

  camera(robot: Robot, name: string, _address: string, options: CameraOptions): void {
    if (this.#has(name, "camera", options)) return;
    const camera = robot.addCamera(name, options);
    const send = ({ case: kind, value }: Content): void => {
      if (kind !== "picture") throw new Error("it is a camera, so send a picture");
      const { format, data, width, height, stride, captureMs } = value;
      camera.send(
        width > 0 ? { format, data, width, height, stride: stride || undefined } : { format, data },
        captureMs,
      );
    };
    this.#add(name, { kind: "camera", settings: options, watched: camera.watched, send });
  }

  rx(robot: Robot, name: string, _address: string, settings: ChannelSettings): void {
    if (this.#has(name, "rx", settings)) return;
    const { encoding: id = BUILT_IN.get(name)?.encoding ?? "json.v1", type: _type, ...options } = settings;
    const encode = (sample: { frame: Encoded } | { message: unknown }, params: Record<string, unknown>) =>
      "frame" in sample
        ? sample.frame
        : takesJson(id)
          ? ENCODERS[id].encode(sample.message as never, params)
          : undefined;
    const port = robot.addChannel(name, rx({ id, encode }, options));
    const send = ({ case: kind, value }: Content, captureMs?: number): void => {
      if (captureMs !== undefined && !(captureMs >= 0 && captureMs <= monotonicMs() + MAX_AHEAD_MS))
        throw new Error(`its capture_ms, ${captureMs}, is not on this machine's CLOCK_MONOTONIC`);
      if (kind === "frame") port.send({ frame: { payload: value.payload, meta: value.meta } }, captureMs);
      else if (kind === "json") port.send({ message: messageFrom(value, id) }, captureMs);
      else throw new Error("it is a channel, so send json or a frame");
    };
    this.#add(name, { kind: "rx", settings, watched: port.watched, send });
  }

  tx(robot: Robot, name: string, _address: string, settings: ChannelSettings): void {
    if (this.#has(name, "tx", settings)) return;
    const { encoding, type: _type, ...options } = settings;
    const port: Port = { kind: "tx", settings };
    const on = async (value: unknown, { viewer }: { viewer: string }): Promise<unknown> => {
      const { receiver } = port;
      if (!receiver) throw new Error("no program on the robot receives this channel");
      const answer = await this.#questions.ask(
        (id) => receiver.send({ id, json: toJsonText(value), viewer }),
        ANSWER_MS,
      );
      if (answer.case === "error") throw new Error(answer.value);
      return answer.value === undefined ? undefined : fromJsonText(answer.value);
    };
    robot.addChannel(name, encoding ? tx(encoding as "json.v1", { ...options, on }) : tx({ ...options, on }));
    this.#add(name, port);
  }

  /** Returns whether anyone watches it. */
  send({ name, content, captureMs }: SendRequest): boolean {
    const port = this.#port(name, ["camera", "rx"]);
    try {
      port.send?.(content, captureMs);
    } catch (error) {
      throw new ConnectError(`"${name}": ${(error as Error).message}`, Code.InvalidArgument);
    }
    return port.watched?.get() === true;
  }

  receive(name: string, stream: CallStream<Input>): void {
    const port = this.#port(name, ["tx"]);
    if (port.receiver) throw new ConnectError(`another program receives "${name}"`, Code.AlreadyExists);
    port.receiver = stream;
    onAbort(stream.signal, () => {
      port.receiver = undefined;
    });
  }

  answer({ id, answer }: AnswerInputRequest): void {
    this.#questions.answer(id, answer);
  }

  async close(): Promise<void> {
    this.#life.abort();
  }

  /** Whether it is declared already. It throws if that was with other settings. */
  #has(name: string, kind: Port["kind"], settings: object): boolean {
    const port = this.#ports.get(name);
    const same = ([key, value]: [string, unknown]): boolean =>
      value === undefined || isDeepStrictEqual(value, Reflect.get(port?.settings ?? {}, key));
    if (port && !(port.kind === kind && Object.entries(settings).every(same)))
      throw new ConnectError(`"${name}" is declared already, in another way`, Code.AlreadyExists);
    return port !== undefined;
  }

  #add(name: string, port: Port): void {
    this.#ports.set(name, port);
    const note = (on: boolean): void =>
      this.watched.set([...this.watched.get().filter((other) => other !== name), ...(on ? [name] : [])]);
    port.watched?.subscribe(note);
    if (port.watched?.get()) note(true);
  }

  #port(name: string, kinds: Port["kind"][]): Port {
    const port = this.#ports.get(name);
    if (port && kinds.includes(port.kind)) return port;
    const side = kinds.includes("tx") ? "to" : "from";
    throw new ConnectError(
      `"${name}" is not declared: give it "${side}: socket" in the robot file, or call Declare`,
      Code.NotFound,
    );
  }
}
