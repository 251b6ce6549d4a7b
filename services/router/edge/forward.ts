import type { DescMethod, DescMethodStreaming, DescMethodUnary, Message } from "@bufbuild/protobuf";
import { createContextKey, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { randomSecret } from "../../../lib/access/secrets.ts";
import { AuthService } from "../../../lib/gen/reins/v1/auth_pb.ts";
import { Role } from "../../../lib/gen/reins/v1/permit_pb.ts";
import { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import { setCaller } from "../../../lib/hub/caller.ts";
import { SERVICES, type ServiceContext } from "../../../lib/hub/service.ts";
import { type Permit, permitOf } from "../../../lib/permit/gate.ts";
import { CALL_ID_HEADER, REGISTRATION_HEADER, ROBOT_HEADER } from "../../../lib/rpc/headers.ts";
import { bearer, type Door, type Pass } from "../access/door.ts";
import { METER, type Procedure, procedure } from "./procedure.ts";

/** The network address that a call came from. */
export const SOURCE = createContextKey("");

type Input = Message | AsyncIterable<Message>;
type OwnMethods = Record<
  string,
  (input: Input, call: HandlerContext) => Promise<Message> & AsyncIterable<Message>
>;

/** Takes a Connect or gRPC call through the door. */
export async function enterCall(door: Door, permit: Permit, call: HandlerContext): Promise<Pass> {
  const id = randomSecret(9);
  call.responseHeader.set(CALL_ID_HEADER, id);
  setCaller(call.values, { robot: "", id });
  const pass = await door.enter({
    permit,
    transport: "connect",
    credential: bearer(call.requestHeader.get("authorization")),
    robot: call.requestHeader.get(ROBOT_HEADER) ?? "",
    source: call.values.get(SOURCE),
    signal: call.signal,
    meter: call.values.get(METER),
  });
  const caller = {
    ...pass.caller,
    id,
    registration: call.requestHeader.get(REGISTRATION_HEADER) ?? undefined,
  };
  setCaller(call.values, caller);
  return { caller, signal: pass.signal };
}

/** Every method of the five services: through the door, then to the replica that holds the robot. */
export function forwardedMethods(
  context: ServiceContext,
  door: Door,
  own: ServiceImpl<typeof RouterService>,
): Procedure[] {
  const { directory, peers } = context;

  /** The router's own methods are called in place, which spares every frame two more copies. */
  async function inPlace(method: DescMethod, { caller, signal }: Pass, call: HandlerContext) {
    if (method.parent !== RouterService) return undefined;
    const here = caller.robot === "" || caller.session?.role === Role.ROBOT;
    if (!here && (await directory.find("router", caller.robot)) !== directory.address) return undefined;
    const implementation = (own as unknown as OwnMethods)[method.localName] as OwnMethods[string];
    return (input: Input) => implementation(input, { ...call, signal });
  }

  async function unary(method: DescMethodUnary, input: Message, call: HandlerContext): Promise<Message> {
    const pass = await enterCall(door, permitOf(method), call);
    // Signing out ends the caller's own session, which must not cut off the answer.
    if (method === AuthService.method.endSession) pass.signal = call.signal;
    try {
      const local = await inPlace(method, pass, call);
      if (local) return await local(input);
      return (await peers.transport(pass.caller).unary(method, pass.signal, undefined, undefined, input))
        .message;
    } catch (error) {
      throw pass.signal.reason ?? error;
    }
  }

  async function* stream(
    method: DescMethodStreaming,
    input: Input,
    call: HandlerContext,
  ): AsyncIterable<Message> {
    const pass = await enterCall(door, permitOf(method), call);
    try {
      const local = await inPlace(method, pass, call);
      const inputs = Symbol.asyncIterator in input ? input : createAsyncIterable([input]);
      const outputs =
        local?.(input) ??
        (await peers.transport(pass.caller).stream(method, pass.signal, undefined, undefined, inputs))
          .message;
      for await (const output of outputs) {
        pass.signal.throwIfAborted();
        yield output;
      }
      pass.signal.throwIfAborted();
    } catch (error) {
      throw pass.signal.reason ?? error;
    }
  }

  const methods = Object.values(SERVICES).flatMap((service) => service.methods);
  return methods.map((method) => {
    const forward = method.methodKind === "unary" ? unary : stream;
    return procedure(context, method, (input: never, call: HandlerContext) =>
      forward(method as never, input, call),
    );
  });
}
