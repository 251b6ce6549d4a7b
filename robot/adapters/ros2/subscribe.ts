import { onAbort } from "../../../util/async/lifetime.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { Duplicates } from "./duplicates.ts";
import type { MessageType } from "./message-type.ts";
import type { Graph, Listener, Qos, Relay } from "./relay.ts";

export type Offer = Qos & { type: string };

/**
 * The type and the publishers of a watched topic. When they go it stays as it was, so that their return
 * loses nothing.
 */
function publishersOf(
  topic: string,
  type?: string,
): (graph: Graph) => { type: string; publishers: Qos[] } | undefined {
  let last = type === undefined ? undefined : { type, publishers: [{ reliable: true, durable: false }] };
  let listed = false;
  return ({ endpoints, topics }) => {
    // The topic is there, and the list of its publishers is on its way.
    if (topics[topic] && !endpoints[topic] && !listed) return undefined;
    listed = true;
    const all = endpoints[topic]?.publishers ?? [];
    const chosen = type ?? all.find((each) => each.type === last?.type)?.type ?? all[0]?.type;
    const publishers = all.filter((each) => each.type === chosen);
    if (chosen && publishers.length > 0) last = { type: chosen, publishers };
    return last;
  };
}

/** A topic's type, whether all its publishers are reliable, and whether any keeps its messages. */
export function offerOf(topic: string, type?: string): (graph: Graph) => Offer | undefined {
  const find = publishersOf(topic, type);
  return (graph) => {
    const found = find(graph);
    return (
      found && {
        type: found.type,
        reliable: found.publishers.every((each) => each.reliable),
        durable: found.publishers.some((each) => each.durable),
      }
    );
  };
}

type Way = "kept" | "live";

/**
 * No one subscription suits every publisher: only a durable one gets what was kept, and it misses those that are
 * volatile, as a reliable one misses those that are best effort. So `live` takes what `kept` cannot.
 */
export function subscriptionsFor(publishers: Qos[], fresh = false): Partial<Record<Way, Qos>> {
  const keeping = fresh ? [] : publishers.filter(({ durable }) => durable);
  const reliable = keeping.some((each) => each.reliable);
  const rest = publishers.filter((each) => !keeping.includes(each) || each.reliable !== reliable);
  return {
    kept: keeping.length > 0 ? { reliable, durable: true } : undefined,
    live: rest.length > 0 ? { reliable: rest.every((each) => each.reliable), durable: false } : undefined,
  };
}

/** Why nothing can come from a watched topic, if the graph shows a reason. A kept message needs its publisher too. */
export function whySilent(graph: Graph | undefined, topic: string, type?: string): string | undefined {
  if (!graph) return "the link to ROS 2 is starting";
  const publishers = graph.topics[topic] ? graph.endpoints[topic]?.publishers : [];
  if (publishers?.length === 0) return `nothing publishes ${topic}`;
  if (!publishers || !type || publishers.some((each) => each.type === type)) return undefined;
  return `${topic} carries ${publishers[0]?.type}, and the robot file says ${type}`;
}

/** What to tell the user if a watched topic's pictures may be too large for this system's sockets. */
export function riskOfLoss(graph: Graph | undefined, topic: string): string | undefined {
  const publishers = graph?.smallSockets ? graph.endpoints[topic]?.publishers : undefined;
  if (!publishers?.some(({ type, reliable }) => type.endsWith("/Image") && !reliable)) return undefined;
  return (
    `${topic} is raw and best effort, so pictures of over 500 KB may be lost. ` +
    'Run "sudo sysctl net.core.rmem_max=8388608" and start Reins again, or use a compressed topic.'
  );
}

export interface Subscription {
  topic: string;
  /** Left out, it is the publishers'. */
  type?: string;
  /** Take nothing that was published before, even where the publisher has kept it. */
  fresh?: boolean;
  /** Read simulated time with each message. */
  timed?: boolean;
  /**
   * Called with the type before its first message. It returns how many may wait, and what takes them. One that
   * `borrows` keeps none of a message's bytes after it returns, which lets large messages come through shared memory.
   */
  reader(type: MessageType): { depth: number; take: Listener; borrows?: boolean };
}

/** Subscribes until the signal aborts, following the topic's publishers as they come and go. */
export function subscribe(
  relay: Relay,
  { topic, type, fresh, timed, reader }: Subscription,
  signal: AbortSignal,
): void {
  relay.watch(topic, signal);
  const duplicates = new Duplicates<Way>();
  const open = new Set<Way>();
  /** Both subscriptions feed one reader. */
  let reading: ({ type: MessageType } & ReturnType<typeof reader>) | undefined;
  let failed = false;
  for (const way of ["kept", "live"] as const) {
    const find = publishersOf(topic, type);
    const pick = (graph: Graph): Offer | undefined => {
      const found = find(graph);
      const qos = found && subscriptionsFor(found.publishers, fresh)[way];
      return found && qos && { ...qos, type: found.type };
    };
    relay.whenever(topic, signal, pick, async (offer, life) => {
      open.add(way);
      onAbort(life, () => open.delete(way));
      const messageType = await relay.type(offer.type);
      if (life.aborted) return;
      if (reading?.type !== messageType) reading = { type: messageType, ...reader(messageType) };
      if (life.aborted) return;
      const { depth, take, borrows } = reading;
      const order = { ...offer, topic, depth, timed, borrows };
      await relay.open("subscribe", order, life, (data, simulatedMs, publishedNs) => {
        if (open.size > 1 && duplicates.isCopy(way, data, publishedNs, monotonicMs())) return;
        try {
          take(data, simulatedMs);
        } catch (error) {
          if (!failed) relay.log.error(`${topic}: cannot read a message: ${(error as Error).message}`);
          failed = true;
        }
      });
    });
  }
}
