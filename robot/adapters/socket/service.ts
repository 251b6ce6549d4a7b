import { EventEmitter } from "node:events";
import { createServer, type ServerHttp2Session } from "node:http2";
import type { Message, MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type Interceptor, type ServiceImpl } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import {
  BridgeService,
  type DeclareRequest,
  type ReceiveTwistsResponseSchema,
} from "../../../protocol/gen/reins/v1/bridge_pb.ts";
import { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import { gate, permitOf } from "../../../protocol/permit/gate.ts";
import { type CallStream, serveBidiStream, serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { onAbort, pause } from "../../../util/async/lifetime.ts";
import { follow, Value } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { listenUnix } from "../../bridge/api/jsonrpc/unix.ts";
import type { Motors, Pose3d, Robot } from "../../index.ts";
import type { ChannelSettings } from "../adapter.ts";
import { ConsentRequests } from "./consent-requests.ts";
import { helpMethods } from "./help.ts";
import { giveObstacles } from "./obstacles.ts";
import { SocketPorts } from "./ports.ts";
import { MAX_REQUEST_BYTES, sendMany } from "./send-many.ts";

/** The time for the last zero velocity to be sent before the connections close. */
const FLUSH_MS = 50;
const NOBODY_LISTENS = "No program on the robot receives the twists.";

type Output = MessageInitShape<typeof ReceiveTwistsResponseSchema>;

export interface SocketOptions {
  /** How long an output may move the robot. Undefined when none goes to the socket. */
  validMs: number | undefined;
  /** A program on the socket drives the motors. */
  drives: boolean;
  /** The streams with axes that go to the socket. */
  streams?: readonly string[];
  /** The robot file's place for the obstacle sensor. */
  mount?: Pose3d;
}

const onlyLocal: Interceptor = (next) => (request) => {
  gate(permitOf(request.method), "local", { role: Role.ADMIN, scopes: [] });
  return next(request);
};

/** BridgeService: cameras, channels and motors for a program in any language. */
export class BridgeSocket {
  readonly ports = new SocketPorts();
  readonly consentRequests = new ConsentRequests();
  readonly latched = new Value(false);
  readonly #options: SocketOptions;
  readonly #stops = new EventEmitter<{ stop: [] }>().setMaxListeners(0);
  readonly #receivers = new Value<CallStream<Output>[]>([]);

  constructor(options: SocketOptions) {
    this.#options = options;
  }

  readonly write: Motors["write"] = (twist, cause) => this.#output({ twist, cause });
  readonly cancel = (): void => void this.#stops.emit("stop");

  stream(name: string, values: number[] | undefined, cause?: string): void {
    this.#output({ stream: { name, values }, cause });
  }

  /** Resolves, once it listens, with what closes it. */
  async serve(robot: Robot, path: string): Promise<() => Promise<void>> {
    const life = new AbortController();
    const sessions = new Set<ServerHttp2Session>();
    const handler = connectNodeAdapter({
      routes: (router) => router.service(BridgeService, this.#methods(robot)),
      interceptors: [onlyLocal],
      acceptCompression: [],
      readMaxBytes: MAX_REQUEST_BYTES,
    });
    const server = createServer({ maxSessionMemory: 128, settings: { initialWindowSize: 2 ** 22 } });
    // gRPC's C library gives the socket's path as the authority, which Connect cannot make a URL of.
    server.on("request", (request, response) =>
      handler(Object.defineProperty(request, "authority", { value: "localhost" }), response),
    );
    server.on("session", (session) => {
      session.setLocalWindowSize(2 ** 22);
      sessions.add(session.once("close", () => sessions.delete(session)));
    });
    await listenUnix(server, path);
    if (this.#options.drives) {
      follow(this.#receivers, life.signal, ({ length }) => {
        robot.drive.warn(length ? "" : NOBODY_LISTENS);
        robot.drive.setBaseAway(length === 0);
      });
    }
    follow(this.#receivers, life.signal, ({ length }) => {
      for (const name of this.#options.streams ?? [])
        robot.drive.warnStream(
          name,
          length ? "" : `No program on the robot receives "${name}".`,
          length === 0,
        );
    });
    return async () => {
      server.close();
      if (sessions.size > 0) await pause(FLUSH_MS, life.signal);
      life.abort();
      for (const session of sessions) session.destroy();
      await this.ports.close();
    };
  }

  #output(output: Pick<Exclude<Output, Message>, "twist" | "cause" | "stream">): void {
    for (const callStream of this.#receivers.get())
      callStream.send({ ...output, validMs: this.#options.validMs, sentMs: monotonicMs() });
  }

  #methods(robot: Robot): ServiceImpl<typeof BridgeService> {
    const { ports, consentRequests, latched } = this;
    const { mount } = this.#options;
    const done = (_result: unknown) => ({});
    return {
      ...helpMethods(robot.help),
      declare: (request) => done(this.#declare(robot, request)),
      send: (request) => ({ watched: ports.send(request) }),
      sendMany: (requests, { signal }) => serveBidiStream(requests, signal, sendMany(ports)),
      receiveInput: ({ channel }, { signal }) =>
        serveServerStream(signal, (callStream) => ports.receive(channel, callStream)),
      answerInput: (request) => done(ports.answer(request)),
      receiveGuests: (_request, { signal }) =>
        serveServerStream(signal, (callStream) => consentRequests.follow(callStream)),
      giveConsent: ({ guestId, accept }) => done(consentRequests.decide(guestId, accept)),
      followState: (_request, { signal }) =>
        serveServerStream(signal, (callStream) => {
          const tell = (cancel: boolean): void =>
            callStream.send({
              watched: ports.watched.get(),
              audience: robot.audience.get(),
              latched: latched.get(),
              cancel,
            });
          const stopped = (): void => tell(true);
          for (const value of [ports.watched, robot.audience, latched])
            onAbort(
              callStream.signal,
              value.subscribe(() => tell(false)),
            );
          this.#stops.on("stop", stopped);
          onAbort(callStream.signal, () => this.#stops.off("stop", stopped));
          tell(false);
        }),
      receiveTwists: (_request, { signal }) =>
        serveServerStream<Output>(signal, (callStream) => {
          if (this.#options.validMs === undefined)
            throw new ConnectError(
              'the robot file does not say "to: socket" under drive',
              Code.FailedPrecondition,
            );
          const receivers = this.#receivers;
          receivers.set([...receivers.get(), callStream]);
          onAbort(callStream.signal, () =>
            receivers.set(receivers.get().filter((other) => other !== callStream)),
          );
        }),
      async giveLocalInput({ input }) {
        if (input.case === "twist") robot.drive.local(input.value);
        else if (input.case === "odometry") robot.drive.odometry(input.value);
        else if (input.case === "obstacles") await giveObstacles(robot, input.value, mount);
        else if (input.case === "joints") robot.drive.joints(input.value.positions);
        else if (input.case === "navigating") robot.drive.navigating(input.value);
        else if (input.case === "stopBy") robot.drive.stop(input.value);
        else if (input.case === "emergencyStopBy") robot.drive.emergencyStop(input.value);
        else
          throw new ConnectError(
            "give a twist, odometry, joints, obstacles, navigating, stop_by or emergency_stop_by",
            Code.InvalidArgument,
          );
        return {};
      },
    };
  }

  #declare(robot: Robot, { cameras, channels }: DeclareRequest): void {
    try {
      for (const name of cameras) this.ports.camera(robot, name, "", {});
      for (const { $typeName: _type, $unknown: _unknown, name, ...settings } of channels)
        this.ports[settings.publish === "shared" ? "tx" : "rx"](robot, name, "", settings as ChannelSettings);
    } catch (error) {
      throw ConnectError.from(error, Code.InvalidArgument);
    }
  }
}
