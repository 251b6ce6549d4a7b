import { useCallback, useMemo, useState } from "react";
import type { HelpQueue, HelpRequest, Hub, ReadonlyValue } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { useValue } from "../common/hooks.ts";
import { Store } from "../common/store.ts";
import { robotLink } from "../entry/session.ts";
import { notifyOfNewRequests } from "./notifications.ts";

interface SessionQueue {
  queue: ReadonlyValue<HelpQueue>;
  /** The alerts that this person has seen at the desk, or has put off. */
  acknowledged: Store<ReadonlySet<string>>;
}

const queues = new WeakMap<Hub, SessionQueue>();

/** One watch for the desk and every cockpit. The hub ends it with the session. */
export function queueOf(hub: Hub): SessionQueue {
  let found = queues.get(hub);
  if (!found) {
    found = {
      queue: hub.help.watch(new AbortController().signal),
      acknowledged: new Store<ReadonlySet<string>>(new Set()),
    };
    notifyOfNewRequests(found.queue);
    queues.set(hub, found);
  }
  return found;
}

export function useHelpQueue(hub: Hub): HelpQueue {
  return useValue(queueOf(hub).queue);
}

/** A request that is given back alerts again. */
export function alertKey({ id, updatedAt }: HelpRequest): string {
  return `${id} ${+updatedAt}`;
}

/** By robot, the reason of its most telling request: its own before a rule's. */
export function useHelpReasons(hub: Hub): ReadonlyMap<string, string> {
  const { requests } = useHelpQueue(hub);
  return useMemo(() => {
    const ownLast = requests.toSorted((a, b) => Number(a.cause === "asked") - Number(b.cause === "asked"));
    return new Map(
      ownLast.map(({ robot, reason, operator }) => [
        robot,
        operator ? `${reason} (${operator} is on it)` : reason,
      ]),
    );
  }, [requests]);
}

export interface HelpActions {
  busy: boolean;
  problem: string | undefined;
  dismissProblem(): void;
  /** Opens the robot once the hub has given this session the request. */
  claim(request: HelpRequest): void;
  release(request: HelpRequest): void;
  resolve(request: HelpRequest, note?: string): void;
}

export function useHelpActions({ help }: Hub): HelpActions {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const run = (call: Promise<unknown>): void => {
    setBusy(true);
    setProblem(undefined);
    call.catch((error) => setProblem(explain(error))).finally(() => setBusy(false));
  };
  return {
    busy,
    problem,
    dismissProblem: useCallback(() => setProblem(undefined), []),
    claim(request) {
      const from = location.hash;
      // A late answer must not take a person out of a cockpit that they have opened since.
      run(
        help.claim(request).then(() => location.hash === from && location.assign(robotLink(request.robot))),
      );
    },
    release: (request) => run(help.release(request)),
    resolve: (request, note) => run(help.resolve(request, note)),
  };
}
