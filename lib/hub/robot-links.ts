import { Code, ConnectError, type HandlerContext } from "@connectrpc/connect";
import type { Registration } from "../access/tokens.ts";
import { onAbort } from "../async/lifetime.ts";
import { answer, type Line } from "../rpc/line.ts";
import { callerOf } from "./caller.ts";
import type { ServiceContext } from "./service.ts";

export function robotOffline(robot: string): ConnectError {
  return new ConnectError(`robot "${robot}" is offline`, Code.Unavailable);
}

interface Held<Link> {
  link: Link;
  registration: Registration;
  close(error: unknown): void;
}

/** The robots that have one kind of link open to this replica. Signalling has decided who may. */
export class RobotLinks<Link> {
  readonly #context: ServiceContext;
  readonly #held = new Map<string, Held<Link>>();

  constructor(context: ServiceContext) {
    this.#context = context;
  }

  /** Throws unavailable when the robot has no link here. */
  get(robot: string): Link {
    const held = this.#held.get(robot);
    if (!held) throw robotOffline(robot);
    return held.link;
  }

  /**
   * Serves a robot's Link call. It replaces the robot's earlier link, unless that one has the later
   * registration. Send the robot a message at once: it counts the link as up from the first one.
   */
  async *serve<In, Out>(
    requests: AsyncIterable<In>,
    call: HandlerContext,
    open: (line: Line<Out>, robot: string) => Link & { receive(message: In): void },
  ): AsyncIterable<Out> {
    const { robot, registration: token } = callerOf(call);
    const registration = await this.#context.tokens.readRegistration(token ?? "");
    if (registration?.robot !== robot) {
      throw new ConnectError(`robot "${robot}" has not registered with signalling`, Code.FailedPrecondition);
    }
    yield* answer<In, Out>(requests, call.signal, (line) => {
      const earlier = this.#held.get(robot);
      const rival =
        earlier?.registration.instance === registration.instance ? undefined : earlier?.registration;
      if (rival && rival.issuedMs > registration.issuedMs) {
        throw new ConnectError(`another bridge has since registered as "${robot}"`, Code.AlreadyExists);
      }
      earlier?.close(new ConnectError(`robot "${robot}" has dialled again`, Code.Aborted));
      const link = open(line, robot);
      this.#held.set(robot, { link, registration, close: line.close });
      this.#context.directory.hold(this.#context.name, robot, line.signal);
      onAbort(line.signal, () => this.#held.delete(robot));
      return (message) => link.receive(message);
    });
  }
}
