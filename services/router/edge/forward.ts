import type { DescMethod, DescMethodStreaming, DescMethodUnary, Message } from "@bufbuild/protobuf";
import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { AuthService } from "../../../protocol/gen/reins/v1/auth_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { permitOf } from "../../../protocol/permit/gate.ts";
import type { Workload } from "../../../util/async/scheduler.ts";
import { SERVICES } from "../../shared/service-names.ts";
import type { AuthorizedCall } from "../access/authorizer.ts";
import type { Edge } from "./edge-context.ts";
import { authorizedCall, type Procedure, procedure, SOURCE } from "./procedure.ts";
import { requestHolder } from "./request-limits.ts";

type Input = Message | AsyncIterable<Message>;
type OwnMethods = Record<
  string,
  (input: Input, call: HandlerContext) => Promise<Message> & AsyncIterable<Message>
>;

/** Every method of the five services. An authorized call goes to the replica that holds its robot. */
export function forwardedMethods(edge: Edge, own: ServiceImpl<typeof RouterService>): Procedure[] {
  const { directory, peers } = edge.context;

  /** The router's own methods are called in place, which spares every frame two more copies. */
  async function inPlace(method: DescMethod, { caller, signal }: AuthorizedCall, call: HandlerContext) {
    if (method.parent !== RouterService) return undefined;
    // A robot's links may dial different routers, and must all end at the one that the directory names.
    const here = caller.robot === "";
    if (!here && (await directory.find("router", caller.robot)) !== directory.address) return undefined;
    const implementation = (own as unknown as OwnMethods)[method.localName] as OwnMethods[string];
    return (input: Input) => implementation(input, { ...call, signal });
  }

  async function unary(method: DescMethodUnary, input: Message, call: HandlerContext): Promise<Message> {
    const authorized = authorizedCall(call);
    // These may end the caller's own session, which must not cut off the answer.
    if (method === AuthService.method.endSession || method === AuthService.method.removeKey)
      authorized.signal = call.signal;
    try {
      const local = await inPlace(method, authorized, call);
      if (local) return await local(input);
      return (
        await peers.transport(authorized.caller).unary(method, authorized.signal, undefined, undefined, input)
      ).message;
    } catch (error) {
      throw authorized.signal.reason ?? error;
    }
  }

  async function* stream(
    method: DescMethodStreaming,
    input: Input,
    call: HandlerContext,
  ): AsyncIterable<Message> {
    const authorized = authorizedCall(call);
    const holder = requestHolder(call.values.get(SOURCE), call.requestHeader.get("authorization"));
    const encoding = encodingWorkload(method, call);
    try {
      const local = await inPlace(method, authorized, call);
      const inputs = Symbol.asyncIterator in input ? input : createAsyncIterable([input]);
      const outputs =
        local?.(input) ??
        (
          await peers
            .transport(authorized.caller)
            .stream(method, authorized.signal, undefined, undefined, inputs)
        ).message;
      for await (const output of outputs) {
        if (encoding) await edge.scheduler.turn(holder, encoding);
        authorized.signal.throwIfAborted();
        yield output;
      }
      authorized.signal.throwIfAborted();
    } catch (error) {
      throw authorized.signal.reason ?? error;
    }
  }

  const methods = Object.values(SERVICES).flatMap((service) => service.methods);
  return methods.map((method) => {
    const forward = method.methodKind === "unary" ? unary : stream;
    return procedure(edge, method, permitOf(method), (input: never, call: HandlerContext) =>
      forward(method as never, input, call),
    );
  });
}

/** A frame is encoded anew for each of these callers, so that waits for the caller's turn. */
function encodingWorkload(method: DescMethod, call: HandlerContext): Workload | undefined {
  if (method.parent !== RouterService) return undefined;
  if (/json/i.test(call.requestHeader.get("content-type") ?? "")) return "bulk";
  return method === RouterService.method.subscribe ? "normal" : undefined;
}
