import type { DescMethod } from "@bufbuild/protobuf";
import { type CallOptions, Code, ConnectError, type Transport } from "@connectrpc/connect";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { gate, permitOf } from "../../../protocol/permit/gate.ts";
import { callBidiStream, type StreamHandler } from "../../../protocol/rpc/call-stream.ts";
import { REGISTRATION_HEADER } from "../../../protocol/rpc/headers.ts";
import { type HubRoute, routeTo } from "../../../protocol/rpc/hub-route.ts";
import { hubTransport } from "../../../protocol/rpc/hub-transport.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { jittered } from "../../../protocol/rpc/redial.ts";
import { sessionIdOf } from "../../../protocol/sfu/identity.ts";
import { Packets } from "../../../protocol/sfu/packets.ts";
import { within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { until, Value } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";

/** For this long after a change of address the hub is known to answer, so a link that fails is tried again at once. */
const REDIALLING_MS = 1000;
/** An older hub lacks some links, and its replicas may be upgraded one by one. */
const LACKING_RETRY_MS = 60_000;
/** A hub takes a method that it does not know for one of the robot's own API, which no robot's key may call. */
const LACKING = new Set([Code.Unimplemented, Code.PermissionDenied]);

export function notAdmitted(): ConnectError {
  return new ConnectError("the session is not with the robot", Code.Unavailable);
}

export interface HubTarget {
  url: string;
  key: string;
  /** The PEM certificate of the hub's own authority. With it, no other authority is trusted for this hub. */
  authority?: string;
  /** The robot's own hub, which always takes its PIN. */
  own?: boolean;
}

export interface Demand {
  /** The cameras whose tracks are watched. */
  cameras: string[];
  smallCameras: string[];
  /** The SFU identities of the pages that have joined. */
  viewers: string[];
}

/** One hub, as the parts of the bridge see it. What signalling said stays in force while signalling alone is down. */
export class Hub {
  readonly url: string;
  /** Where LiveKit's clients and WHIP reach this hub. */
  readonly sfuUrl: string;
  readonly own: boolean;
  readonly log: Log;
  /** Calls with the robot's key. */
  readonly transport: Transport;
  /** Aborts when the bridge closes or gives up on this hub. */
  readonly signal: AbortSignal;
  readonly packets = new Packets();
  /** Undefined until the robot has first registered. */
  readonly registration = new Value<{ token: string; rtc: boolean } | undefined>(undefined);
  readonly demand = new Value<Demand>({ cameras: [], smallCameras: [], viewers: [] });
  /** The sessions that the robot has accepted through this hub, by id. */
  readonly sessions = new Value<ReadonlyMap<string, Session>>(new Map());
  /** For each link beside signalling's: whether it is up. */
  readonly links = new Value<Record<string, boolean>>({});
  /** What the channels may send, in bits per second. The video budget lowers it for a driver's picture. */
  channelBitrate = Infinity;
  /** When all connections were last dialled again. */
  readonly redialledMs = new Value(-Infinity);
  #connections = new AbortController();

  /** Also for a hub with a pinned authority. */
  static async open(robot: string, target: HubTarget, log: Log, signal: AbortSignal): Promise<Hub> {
    return new Hub(robot, target, log, signal, await routeTo(target, signal));
  }

  constructor(
    robot: string,
    { url, key, own = false }: HubTarget,
    log: Log,
    signal: AbortSignal,
    route: HubRoute = { url },
  ) {
    this.url = url;
    this.sfuUrl = route.url;
    this.own = own;
    this.log = log.child({ hub: url });
    const { unary, stream } = hubTransport({ url, token: key, robot, dialer: route.dialer });
    this.transport = {
      unary,
      stream: (method, call, ...rest) =>
        stream(method, within(this.connections, call ?? signal).signal, ...rest),
    };
    this.signal = signal;
  }

  /** Aborts when the connections that are open now are known to be dead. */
  get connections(): AbortSignal {
    return this.#connections.signal;
  }

  redial(why: string): void {
    const dead = this.#connections;
    this.#connections = new AbortController();
    this.redialledMs.set(monotonicMs());
    dead.abort(new ConnectError(why, Code.Unavailable));
  }

  /** The first try after a drop comes sooner, since another replica may be ready. */
  retryDelayMs(wasUp: boolean): number {
    return jittered(monotonicMs() - this.redialledMs.get() < REDIALLING_MS ? 50 : wasUp ? 300 : 2000);
  }

  /** The accepted session behind an SFU participant. */
  sessionOf(identity: string): Session | undefined {
    return this.sessions.get().get(sessionIdOf(identity) ?? "");
  }

  /** The session behind a call on a link. Throws unless the robot has accepted it and the permit table allows the call. */
  authorize(sessionId: string, method: DescMethod): Session {
    const session = this.sessions.get().get(sessionId);
    if (!session) throw notAdmitted();
    gate(permitOf(method), "connect", session);
    return session;
  }

  /** Keeps a link open for as long as the bridge runs. It is up from the hub's first message. */
  link<In, Out>(
    name: string,
    method: (requests: AsyncIterable<Out>, options: CallOptions) => AsyncIterable<In>,
    handler: StreamHandler<In, NoInfer<Out>>,
  ): void {
    const mark = (up: boolean): void => {
      if (this.links.get()[name] !== up) this.links.set({ ...this.links.get(), [name]: up });
    };
    const once = async (): Promise<void> => {
      const registration = await until(this.registration, Boolean, this.signal);
      const headers = { [REGISTRATION_HEADER]: registration?.token ?? "" };
      await callBidiStream(method, { signal: this.signal, headers }, (stream) => {
        const receive = handler(stream);
        return (message) => {
          receive(message);
          mark(true);
        };
      });
    };
    let wasUp = false;
    const onEnd = (error: unknown): void => {
      wasUp = this.links.get()[name] === true;
      if (wasUp) this.log.warn(`the ${name} link is down: ${error ? reasonOf(error) : "the hub closed it"}`);
      const wasLacking = !(name in this.links.get());
      if (!LACKING.has(ConnectError.from(error).code)) return mark(false);
      // The rest works without it, so the robot counts as ready.
      const { [name]: _lacking, ...others } = this.links.get();
      this.links.set(others);
      if (!wasLacking) this.log.warn(`the hub has no ${name} link: upgrade it to use that`);
    };
    mark(false);
    // A new registration shows that the hub is back, so it ends the wait.
    const options = {
      signal: this.signal,
      delayMs: () => (name in this.links.get() ? this.retryDelayMs(wasUp) : LACKING_RETRY_MS),
      onEnd,
      wakeOn: this.registration,
    };
    void retry(options, once).then(() => mark(false));
  }
}
