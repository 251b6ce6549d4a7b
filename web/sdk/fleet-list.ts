import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { FleetRobot } from "../../protocol/gen/reins/v1/fleet_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { redial } from "../../protocol/rpc/redial.ts";
import { after, within } from "../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../util/async/value.ts";
import { REDIAL_MS } from "./context.ts";
import { describeError } from "./describe-error.ts";

/** The hub sends at least every second. */
const STALE_MS = 2000;
/** A call that has been silent for this long is given up for a new one. */
const DEAD_MS = 8000;

/** Every robot that the session may reach. Only in the state "live" is the list current. */
export type FleetList = {
  /** By id. A robot keeps its object until something about it changes. */
  robots: ReadonlyMap<string, FleetRobot>;
  /** The hub cannot read its store, so robots may be missing, or wrongly listed as offline. */
  incomplete: boolean;
} & (
  | { state: "connecting" | "live" }
  /** It keeps trying. `since` is when the hub last spoke, if it has. */
  | { state: "stale"; reason: string; since: Date | undefined }
  /** For good. `signedOut` says that the session is over. */
  | { state: "closed"; reason: string; signedOut: boolean }
);

export function watchFleet(transport: Transport, signal: AbortSignal): ReadonlyValue<FleetList> {
  const list = new Value<FleetList>({ state: "connecting", robots: new Map(), incomplete: false });
  let heardAt: Date | undefined;
  const markStale = (reason: string): void => {
    const { robots, incomplete } = list.get();
    list.set({ state: "stale", reason, since: heardAt, robots, incomplete });
  };
  const close = (error: unknown): void => {
    const { robots, incomplete } = list.get();
    const signedOut = ConnectError.from(error).code === Code.Unauthenticated;
    list.set({ state: "closed", reason: describeError(error), signedOut, robots, incomplete });
  };

  async function watchOnce(): Promise<void> {
    const call = within(signal);
    const silence = new ConnectError("the hub does not answer", Code.Unavailable);
    const awaitMessage = (): AbortController => {
      const wait = within(call.signal);
      after(STALE_MS, wait.signal, () => markStale(silence.rawMessage));
      after(DEAD_MS, wait.signal, () => call.abort(silence));
      return wait;
    };
    let wait = awaitMessage();
    let robots: Map<string, FleetRobot> | undefined;
    try {
      const { watchFleet } = createClient(SignallingService, transport);
      for await (const { robots: changed, removed, incomplete } of watchFleet({}, { signal: call.signal })) {
        wait.abort();
        wait = awaitMessage();
        heardAt = new Date();
        if (!robots || changed.length + removed.length > 0) robots = new Map(robots);
        for (const robot of changed) robots.set(robot.id, robot);
        for (const id of removed) robots.delete(id);
        const shown = list.get();
        if (shown.state !== "live" || shown.robots !== robots || shown.incomplete !== incomplete)
          list.set({ state: "live", robots, incomplete });
      }
    } catch (error) {
      throw call.signal.reason ?? error;
    } finally {
      call.abort();
    }
  }

  const onDrop = (error: unknown): void => markStale(describeError(error));
  redial({ signal, delayMs: REDIAL_MS, onDrop }, watchOnce).then(
    () => close(new ConnectError("the list is no longer watched", Code.Canceled)),
    close,
  );
  return list;
}
