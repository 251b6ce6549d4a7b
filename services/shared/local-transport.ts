import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type Message,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  createContextValues,
  createHandlerContext,
  type HandlerContext,
  type Transport,
} from "@connectrpc/connect";
import { unlessAborted } from "../../util/async/lifetime.ts";
import { CALLER, type Caller } from "./caller.ts";
import { type Observers, observeCall } from "./serve.ts";
import { type ServiceName, serviceName } from "./service-names.ts";

type Implementation = Record<
  string,
  (input: Message | AsyncIterable<Message>, call: HandlerContext) => Promise<Message> & AsyncIterable<Message>
>;

/** Every answer of a service has this header, which tells its errors from those of reaching it. */
const ANSWERED = { "content-type": "application/proto" };

/**
 * Calls the services of this process directly. Connect's own in-memory transport runs the whole HTTP protocol,
 * which takes more memory for each open call than the rest of the hub does.
 */
export function localTransport(
  observers: Observers,
  services: ReadonlyMap<ServiceName, unknown>,
): (caller: Caller) => Transport {
  function begin(method: DescMethod, caller: Caller, requestSignal?: AbortSignal, timeoutMs?: number) {
    const contextValues = createContextValues().set(CALLER, caller);
    const request = { protocolName: "connect", requestMethod: "POST", url: "", contextValues };
    const call = createHandlerContext({
      ...request,
      method,
      service: method.parent,
      requestSignal,
      timeoutMs,
    });
    const observed = observeCall(observers, "private", method, contextValues, call.signal);
    const service = services.get(serviceName(method.parent)) as Implementation;
    return {
      call,
      invoke: (input: Message | AsyncIterable<Message>) =>
        (service[method.localName] as Implementation[string])(input, call),
      succeed: (): void => observed(),
      fail(error: unknown): never {
        observed(error);
        throw call.signal.aborted ? ConnectError.from(call.signal.reason, Code.Canceled) : answerWith(error);
      },
    };
  }

  async function* exchange(
    method: DescMethod,
    inputs: AsyncIterable<Message>,
    { call, invoke, succeed, fail }: ReturnType<typeof begin>,
  ): AsyncIterable<Message> {
    let outputs: AsyncIterator<Message> | undefined;
    try {
      const input = method.methodKind === "server_streaming" ? (await Array.fromAsync(inputs))[0] : inputs;
      call.signal.throwIfAborted();
      outputs = invoke(input ?? create(method.input))[Symbol.asyncIterator]();
      for (;;) {
        const { done, value } = await unlessAborted(outputs.next(), call.signal);
        if (done) return succeed();
        yield copy(method.output, value);
      }
    } catch (error) {
      fail(error);
    } finally {
      call.abort();
      outputs?.return?.().catch(() => {});
    }
  }

  return (caller) => ({
    async unary(method, signal, timeoutMs, _headers, input) {
      const { call, invoke, succeed, fail } = begin(method, caller, signal, timeoutMs);
      try {
        call.signal.throwIfAborted();
        const output = await unlessAborted(Promise.resolve(invoke(copy(method.input, input))), call.signal);
        succeed();
        return {
          ...responseOf(method, call),
          stream: false,
          message: copy(method.output, output as never) as never,
        };
      } catch (error) {
        return fail(error);
      } finally {
        call.abort();
      }
    },
    async stream(method, signal, timeoutMs, _headers, inputs) {
      const open = begin(method, caller, signal, timeoutMs);
      const message = exchange(method, copies(method.input, inputs), open) as never;
      return { ...responseOf(method, open.call), stream: true, message };
    },
  });
}

function responseOf<Method extends DescMethod>(method: Method, call: HandlerContext) {
  return { service: method.parent, method, header: call.responseHeader, trailer: call.responseTrailer };
}

/** As between processes, neither side sees what the other later does to a message. */
function copy<Desc extends DescMessage>(desc: Desc, message: MessageInitShape<Desc>): Message {
  return fromBinary(desc, toBinary(desc, create(desc, message)));
}

async function* copies<Desc extends DescMessage>(
  desc: Desc,
  messages: AsyncIterable<MessageInitShape<Desc>>,
): AsyncIterable<Message> {
  for await (const message of messages) yield copy(desc, message);
}

function answerWith(error: unknown): ConnectError {
  if (!(error instanceof ConnectError)) return new ConnectError("internal error", Code.Internal, ANSWERED);
  const answer = new ConnectError(error.rawMessage, error.code, [
    ...error.metadata,
    ...Object.entries(ANSWERED),
  ]);
  answer.details = error.details;
  return answer;
}
