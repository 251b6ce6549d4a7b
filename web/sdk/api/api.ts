import type { JsonObject } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { within } from "../../../lib/async/lifetime.ts";
import type { RobotContext } from "../context.ts";
import type { Api } from "./types.ts";
import type { Wire } from "./wire.ts";
import { controlWire, socketWire } from "./wires.ts";

export type { Api };

interface Listed {
  name: string;
  notification: string;
  moves: boolean;
  params: JsonObject;
}

/** Calls go through the room while it is up, and otherwise each through a socket of its own to the hub. */
export function startApi(context: RobotContext): Api {
  let control: Wire | undefined;

  async function over<T>(
    given: AbortSignal | undefined,
    suits: (control: Wire) => boolean,
    work: (wire: Wire, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    if (!control || control.life.signal.aborted)
      control = context.packets.up.get() ? controlWire(context) : undefined;
    const call = given ? within(context.signal, given) : within(context.signal);
    try {
      return await work(
        control && suits(control) ? control : await socketWire(context, call.signal),
        call.signal,
      );
    } finally {
      call.abort();
    }
  }

  const call: Api["call"] = (method, params = {}, options) =>
    over(
      options?.signal,
      () => true,
      (wire, signal) => wire.call(method, params, signal),
    );

  const list = async (signal?: AbortSignal): Promise<Listed[]> =>
    ((await call("hello", {}, { signal })) as unknown as { methods: Listed[] }).methods;

  return {
    call,
    methods: async () =>
      (await list()).map(({ name, notification, moves, params }) => ({
        name,
        streams: notification !== "",
        moves,
        params,
      })),
    async subscribe(name, params, listener, { signal } = {}) {
      try {
        // A method that is not listed is asked for all the same, so that the robot gives the reason.
        const method = (await list(signal)).find((listed) => listed.name === name) ?? {
          name,
          notification: name,
        };
        if (!method.notification)
          throw new ConnectError(`${name} does not stream: use call`, Code.InvalidArgument);
        await over(
          signal,
          (wire) => !wire.carries(method.notification),
          (wire, until) => wire.stream(method, params, listener, until),
        );
      } catch (error) {
        if (!signal?.aborted) throw error;
      }
    },
  };
}
