import type { DescMethod, DescService } from "@bufbuild/protobuf";
import { type Client, createClient, type Transport } from "@connectrpc/connect";
import { within } from "../../../lib/async/lifetime.ts";
import { TRANSPORTS } from "../../../lib/gen/permits.ts";
import { type Permit, permitOf } from "../../../lib/permit/gate.ts";
import type { Knock, Pass } from "../access/door.ts";
import type { Edge } from "../edge/edge.ts";

/** A permit that asks only for a sign-in, for what must be known before a method's own permit can be. */
export function anySession(method: string, more: Partial<Permit> = {}): Permit {
  const transports = Object.fromEntries(TRANSPORTS.map((name) => [name, true])) as Permit["transports"];
  const plain = { internal: false, scope: "", moves: false, stops: false, hubWide: false };
  return { method, role: "viewer", transports, ...plain, ...more };
}

/** Someone at the public port who does not speak Connect, or whose method is not known yet. */
export class Visitor {
  readonly edge: Edge;
  readonly knock: Omit<Knock, "permit" | "signal">;

  constructor(edge: Edge, knock: Visitor["knock"]) {
    this.edge = edge;
    this.knock = knock;
  }

  with(change: Partial<Visitor["knock"]>): Visitor {
    return new Visitor(this.edge, { ...this.knock, ...change });
  }

  /** `signal` must abort when the call is over. */
  enter(permit: Permit, signal: AbortSignal): Promise<Pass> {
    return this.edge.door.enter({ ...this.knock, permit, signal });
  }

  /** Does the work inside the door, and leaves. */
  async inside<T>(permit: Permit, signal: AbortSignal, work: (pass: Pass) => T | Promise<T>): Promise<T> {
    const call = within(signal);
    try {
      const pass = await this.enter(permit, call.signal);
      return await Promise.try(work, pass).catch((error: unknown) => {
        throw pass.signal.reason ?? error;
      });
    } finally {
      call.abort();
    }
  }

  /** A client of one of the hub's services, whose every call goes through the door. A stream lasts until its signal aborts. */
  client<Service extends DescService>(service: Service): Client<Service> {
    const { peers, signal: shutdown } = this.edge.context;
    const transport: Transport = {
      unary: (method, signal, timeoutMs, _headers, input) =>
        this.inside(permitOf(method as DescMethod), signal ?? shutdown, (pass) =>
          peers.transport(pass.caller).unary(method, pass.signal, timeoutMs, undefined, input),
        ),
      stream: async (method, signal, timeoutMs, _headers, input) => {
        const pass = await this.enter(permitOf(method as DescMethod), signal ?? shutdown);
        return peers.transport(pass.caller).stream(method, pass.signal, timeoutMs, undefined, input);
      },
    };
    return createClient(service, transport);
  }
}
