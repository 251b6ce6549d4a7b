import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { onAbort } from "../../lib/async/lifetime.ts";
import { Value } from "../../lib/async/value.ts";
import type { DriveState } from "../../lib/gen/reins/v1/drive_pb.ts";
import type {
  TeleopServiceLinkRequest,
  TeleopServiceLinkResponseSchema,
} from "../../lib/gen/reins/v1/teleop_pb.ts";
import { robotOffline } from "../../lib/hub/robot-links.ts";
import type { Line } from "../../lib/rpc/line.ts";

export type ToRobot = MessageInitShape<typeof TeleopServiceLinkResponseSchema>;
export type FromRobot = TeleopServiceLinkRequest["message"];

/** Calls that may be open with one robot. Stops are counted apart, so that nothing else can crowd them out. */
const MAX_OPEN = 256;
/** With this many messages waiting for the robot, whatever is repeated anyway is dropped. */
const CONGESTED = 32;

export interface Exchange {
  send(message: ToRobot["message"]): void;
  /** Sends unless the link is congested. */
  offer(message: ToRobot["message"]): void;
}

export interface ExchangeOptions {
  /** The exchange lasts until this aborts. */
  signal: AbortSignal;
  first: Pick<ToRobot, "session" | "message">;
  receive(message: FromRobot): void;
  /** The robot has refused, or its link is gone. */
  fail(error: ConnectError): void;
}

/** One robot's link, shared among the calls that are open with it. */
export class RobotLink {
  /** Undefined until the robot's first message. */
  readonly state = new Value<DriveState | undefined>(undefined);
  readonly robot: string;
  readonly #line: Line<ToRobot>;
  readonly #calls = new Map<number, ExchangeOptions>();
  readonly #stops = new Map<number, ExchangeOptions>();
  #lastId = 0;

  constructor(line: Line<ToRobot>, robot: string) {
    this.robot = robot;
    this.#line = line;
    onAbort(line.signal, () => {
      for (const { fail } of [...this.#calls.values(), ...this.#stops.values()]) fail(robotOffline(robot));
    });
    line.send({});
  }

  get signal(): AbortSignal {
    return this.#line.signal;
  }

  receive({ id, message }: TeleopServiceLinkRequest): void {
    if (message.case === "state") return this.state.set(message.value);
    const exchange = this.#calls.get(id) ?? this.#stops.get(id);
    if (message.case !== "refusal") return exchange?.receive(message);
    const { code, message: reason } = message.value;
    exchange?.fail(new ConnectError(reason, code in Code ? code : Code.Unknown));
  }

  open(options: ExchangeOptions): Exchange {
    const { signal, first } = options;
    const line = this.#line;
    const open = first.message?.case === "stop" ? this.#stops : this.#calls;
    signal.throwIfAborted();
    if (line.signal.aborted) throw robotOffline(this.robot);
    if (open.size >= MAX_OPEN) {
      throw new ConnectError(
        `${MAX_OPEN} such calls already wait for robot "${this.robot}"`,
        Code.ResourceExhausted,
      );
    }
    this.#lastId = (this.#lastId + 1) >>> 0;
    const id = this.#lastId;
    const send: Exchange["send"] = (message) => line.send({ id, message });
    open.set(id, options);
    line.send({ ...first, id });
    onAbort(signal, () => {
      open.delete(id);
      if (first.message?.case === "drive" || first.message?.case === "move")
        send({ case: "gone", value: {} });
    });
    return { send, offer: (message) => void (line.waiting < CONGESTED && send(message)) };
  }
}
