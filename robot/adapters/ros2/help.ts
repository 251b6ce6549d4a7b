import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { follow, Value } from "../../../util/async/value.ts";
import type { Help, HelpAsk } from "../../index.ts";
import type { HelpService } from "../adapter.ts";
import type { MessageType } from "./message-type.ts";
import type { Relay } from "./relay.ts";

const DEFAULT_TYPE = "std_srvs/srv/Trigger";
const DEFAULT_REASON = "The robot asks for help";
const STRING = "std_msgs/msg/String";
/** Several requests may change at once. */
const STATUS_DEPTH = 16;

/**
 * Serves a service that asks for help. It takes any type, so that a robot needs no package of ours: the request's first
 * string is the reason, and the answer comes at once. What becomes of the request goes to the status topic.
 */
export function serveHelp(relay: Relay, help: Help, settings: HelpService, signal: AbortSignal): void {
  const { service, status: topic, reason: fallback = DEFAULT_REASON } = settings;
  const type = (settings.type ?? DEFAULT_TYPE).replace(/^(\w+)\/(\w+)$/, "$1/srv/$2");
  const report = topic ? statusWriter(relay, topic, signal) : undefined;

  function take(request: Record<string, unknown>): { success: boolean; message: string } {
    const given = Object.values(request).find((value) => typeof value === "string");
    const reason = given?.trim() || fallback;
    if (request.withdraw === true || request.data === false) {
      const success = help.withdraw(reason);
      return { success, message: success ? "withdrawn" : "no request with that reason is open" };
    }
    const ask = help.ask(reason);
    report?.(ask);
    return { success: true, message: ask.id };
  }

  relay.whenever(
    service,
    signal,
    () => true,
    async (_up, life) => {
      const [request, response] = await Promise.all([
        relay.type(`${type}_Request`),
        relay.type(`${type}_Response`),
      ]);
      await relay.open("serve", { service, type }, life, (data) => {
        let answer: ReturnType<typeof take>;
        try {
          answer = take(request.decode(data));
        } catch (error) {
          answer = { success: false, message: reasonOf(error) };
        }
        // It fails only with the helper, whose callers are then gone too.
        relay.ask("respond", { service }, encodeAnswer(response, answer)).catch(() => {});
      });
    },
  );
}

function encodeAnswer(
  response: MessageType,
  { success, message }: { success: boolean; message: string },
): Uint8Array {
  const first = (type: string) =>
    response.fields.find((field) => field.type === type && !field.isArray && !field.upperBound)?.name;
  const filled = [
    [first("bool"), success],
    [first("string"), message],
  ];
  return response.encode(Object.fromEntries(filled.filter(([name]) => name)));
}

/** Returns what publishes each change of a request as JSON. A late subscriber gets the last ones. */
function statusWriter(relay: Relay, topic: string, signal: AbortSignal): (ask: HelpAsk) => void {
  const newest = new Value<string | undefined>(undefined);
  const followed = new WeakSet<HelpAsk>();
  relay.whenever(
    topic,
    signal,
    () => true,
    async (_up, life) => {
      const type = await relay.type(STRING);
      const qos = { reliable: true, durable: true, depth: STATUS_DEPTH };
      const publisher = await relay.open("advertise", { topic, type: STRING, ...qos }, life);
      follow(
        newest,
        life,
        (data) => data && relay.ask("publish", { publisher }, type.encode({ data })).catch(() => {}),
      );
    },
  );
  return (ask) => {
    if (followed.has(ask)) return;
    followed.add(ask);
    const { id, reason, status, outcome } = ask;
    const open = new AbortController();
    follow(status, open.signal, (now) => newest.set(JSON.stringify({ id, reason, ...now })));
    void outcome.then(() => open.abort());
  };
}
