import { PendingRequests } from "../../../protocol/rpc/pending-requests.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { onAbort, within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { follow, Value } from "../../../util/async/value.ts";
import type { Log } from "../../../util/log.ts";
import type { AdapterContext } from "../adapter.ts";
import { type Helper, RESTART_MS, startHelper } from "./helper.ts";
import { MessageType } from "./message-type.ts";
import type { Ros2Options } from "./options.ts";

/** Under the ten seconds that a viewer waits for a publish, so that the reason reaches them. */
const ANSWER_LIMIT_MS = 7000;

export interface Qos {
  reliable: boolean;
  durable: boolean;
}

export interface Endpoint extends Qos {
  node: string;
  type: string;
}

export interface Graph {
  /** Types by name. Services are listed for their clients too. */
  topics: Record<string, string[]>;
  services: Record<string, string[]>;
  /** The system allows no socket that holds a raw 720p picture. */
  smallSockets?: boolean;
  /** Of the watched topics. */
  endpoints: Record<string, { publishers: Endpoint[]; subscribers: Endpoint[] }>;
}

type Reply = { id: number; error?: string; payload: Buffer };
type Frame =
  | ({ kind: "graph" } & Graph)
  | { kind: "message" | "reply"; id: number; simulatedMs?: number; publishedNs?: string };

/** A timed subscription is also given the simulated time, if there is one, at which the helper took the message. */
export type Listener = (data: Buffer, simulatedMs?: number, publishedNs?: string) => void;

/** The relay helper, which is started again if it dies. */
export class Relay {
  /** Undefined while no helper runs. */
  readonly graph = new Value<Graph | undefined>(undefined);
  readonly log: Log;
  /** Rejects if the first helper does not start. */
  readonly started: Promise<void>;
  /** Resolves after the context's signal, once the helper has gone. */
  readonly ended: Promise<void>;
  readonly #watched = new Map<string, number>();
  readonly #listeners = new Map<number, Listener>();
  readonly #types = new Map<string, Promise<MessageType>>();
  #session: { helper: Helper; questions: PendingRequests<Reply>; life: AbortController };
  #watchDue = false;

  constructor({ log, signal }: AdapterContext, { python }: Ros2Options, script = "relay.py") {
    this.log = log;
    const start = () => {
      const life = new AbortController();
      const helper = startHelper<Frame>({ script, python, log, signal, onFrame: this.#receive });
      helper.started.then(
        () => this.#sendWatched(),
        () => {},
      );
      return { helper, life, questions: new PendingRequests<Reply>(life.signal) };
    };
    const runSession = async (): Promise<void> => {
      if (this.#session.life.signal.aborted) this.#session = start();
      const reason = await this.#session.helper.ended;
      if (this.graph.get() && !signal.aborted)
        log.error(`the ROS relay ended (${reason}), and is started again`);
      this.#session.life.abort();
      this.graph.set(undefined);
    };
    this.#session = start();
    this.started = this.#session.helper.started;
    this.ended = retry({ signal, delayMs: RESTART_MS }, runSession);
  }

  /** Sends an order, which `relay.py` serves with its method `do_OP`. */
  async ask<Answer = object>(
    op: string,
    order: object = {},
    payload?: Uint8Array,
    onSent?: (id: number) => void,
  ): Promise<Answer & Reply> {
    if (!this.graph.get()) throw new Error("the ROS relay is starting");
    const { helper, questions } = this.#session;
    let target: number | undefined;
    const reply = await questions
      .ask((id) => {
        target = id;
        helper.send({ ...order, op, id }, payload);
        onSent?.(id);
      }, ANSWER_LIMIT_MS)
      .catch((error) => {
        if (target === undefined) throw error;
        if (op === "call") helper.send({ op: "close", id: 0, target });
        throw new Error("ROS gave no answer, so the outcome is unknown");
      });
    if (reply.error) throw new Error(reply.error);
    return reply as Answer & Reply;
  }

  /** Makes a subscription, a publisher or a service that lasts until the signal aborts, and resolves with its id. */
  async open(
    op: "subscribe" | "advertise" | "serve",
    order:
      | (Qos & { topic: string; type: string; depth: number; timed?: boolean; borrows?: boolean })
      | { service: string; type: string },
    signal: AbortSignal,
    listener?: Listener,
  ): Promise<number> {
    const { helper } = this.#session;
    const { id } = await this.ask(op, order, undefined, (target) => {
      if (listener) this.#listeners.set(target, listener);
      onAbort(signal, () => {
        this.#listeners.delete(target);
        helper.send({ op: "close", id: 0, target });
      });
    });
    return id;
  }

  type(name: string): Promise<MessageType> {
    const known = this.#types.get(name);
    if (known) return known;
    const found = this.ask<{ definition: string }>("define", { type: name }).then(
      ({ definition }) => new MessageType(name, definition),
    );
    const explained = found.catch((error) => {
      this.#types.delete(name);
      throw new Error(
        `cannot load the type ${name} (${reasonOf(error)}). Is the workspace that has it sourced?`,
      );
    });
    this.#types.set(name, explained);
    return explained;
  }

  /** Has the graph list a topic's endpoints. */
  watch(topic: string, signal: AbortSignal): void {
    const count = (change: number): void => {
      const total = (this.#watched.get(topic) ?? 0) + change;
      if (total > 0) this.#watched.set(topic, total);
      else this.#watched.delete(topic);
      this.#sendWatched();
    };
    count(1);
    onAbort(signal, () => count(-1));
  }

  /**
   * Calls `start` with what `pick` finds in the graph, and again whenever that changes or the helper is
   * replaced. The signal that it gets aborts before that. Its failure is logged under `subject`.
   */
  whenever<Found>(
    subject: string,
    signal: AbortSignal,
    pick: (graph: Graph) => Found | undefined,
    start: (found: Found, signal: AbortSignal) => unknown,
  ): void {
    let current: { key: string | undefined; life: AbortController } | undefined;
    follow(this.graph, signal, (graph) => {
      const found = graph && pick(graph);
      const key = JSON.stringify(found);
      if (key === current?.key) return;
      current?.life.abort();
      const life = within(signal);
      current = { key, life };
      if (found === undefined) return;
      Promise.try(start, found, life.signal).catch((error) => {
        if (!life.signal.aborted) this.log.error(`${subject}: ${reasonOf(error)}`);
      });
    });
  }

  #sendWatched(): void {
    if (this.#watchDue) return;
    this.#watchDue = true;
    setImmediate(() => {
      this.#watchDue = false;
      this.#session.helper.send({ op: "watch", id: 0, topics: [...this.#watched.keys()] });
    });
  }

  readonly #receive = (frame: Frame, payload: Buffer): void => {
    if (frame.kind === "graph") this.graph.set(frame);
    else if (frame.kind === "reply") this.#session.questions.answer(frame.id, { ...frame, payload });
    else this.#listeners.get(frame.id)?.(payload, frame.simulatedMs, frame.publishedNs);
  };
}
