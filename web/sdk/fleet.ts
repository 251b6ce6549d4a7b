import { createClient, type Transport } from "@connectrpc/connect";
import type { FleetRobot } from "../../protocol/gen/reins/v1/fleet_pb.ts";
import {
  type ListKnownRobotsResponse,
  type PendingStop,
  TeleopService,
} from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { isFinal } from "../../protocol/rpc/redial.ts";
import { pause } from "../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../util/async/value.ts";
import { describeError } from "./describe-error.ts";
import { RESEND_MS, STOP_CALL_TIMEOUT_MS } from "./drive/stops.ts";
import { type FleetList, watchFleet } from "./fleet-list.ts";
import { fetchThumbnail } from "./thumbnail.ts";

const RESET_TIMEOUT_MS = 8000;

export type FleetAction = "stop" | "emergency_stop" | "reset";

export interface FleetResult {
  robot: string;
  confirmed: boolean;
  error: string;
  /** The emergency stop that the hub keeps for this robot. */
  pending?: PendingStop;
}

interface Answer {
  results: FleetResult[];
  /** The hub could not read its list, so robots may be missing from the results. */
  incomplete: boolean;
}

/** What became of one stop or reset of all robots. */
export type FleetReport = { action: FleetAction; askedAt: Date } & (
  | { state: "asked" }
  | ({ state: "answered"; answeredAt: Date } & Answer)
  /** The hub gave no answer. `resending` is true for an emergency stop, unless the hub has refused it. */
  | { state: "failed"; reason: string; resending: boolean }
);

/** All the robots that the session may reach, offline ones too. */
export interface Fleet {
  /** The newest action's report. A plain stop does not replace that of an emergency stop which the hub has yet to answer. */
  readonly report: ReadonlyValue<FleetReport | undefined>;
  /** These resolve with the first outcome, and never reject. */
  stop(): Promise<FleetReport>;
  /** A plain stop of one robot. It leaves `report` as it is. */
  stopOne(robot: string): Promise<FleetReport>;
  /** It is sent again until the hub answers, or until `reset` or `dismiss`. */
  emergencyStop(): Promise<FleetReport>;
  /** The same for one robot, with no connection to it. */
  emergencyStopOne(robot: string): Promise<FleetReport>;
  reset(): Promise<FleetReport>;
  /** Clears the report, and stops sending an emergency stop that the hub has not answered. */
  dismiss(): void;
  /** Follows every robot's status until the signal aborts. */
  watch(signal: AbortSignal): ReadonlyValue<FleetList>;
  /** A small JPEG from the robot's first camera. The robot counts it as a visit: see `status.thumbnail`. */
  thumbnail(robot: FleetRobot, signal: AbortSignal): Promise<Blob>;
  known(): Promise<ListKnownRobotsResponse>;
  /** For an admin: takes an offline robot off the list. */
  forget(robot: string): Promise<void>;
}

export function openFleet(transport: Transport): Fleet {
  const teleop = createClient(TeleopService, transport);
  const report = new Value<FleetReport | undefined>(undefined);
  /** Aborts when a later action takes over the report. */
  let shown = new AbortController();
  /** The robots of the newest emergency stop. Undefined means all. */
  let targets: string[] | undefined;

  const emergencyStop = (robots: string[] | undefined): Promise<FleetReport> => {
    targets = robots;
    return run("emergency_stop", () => stopAll(true, robots));
  };
  const stopAll = async (emergency: boolean, robots?: string[]): Promise<Answer> => {
    const { results, incomplete } = await teleop.stopAll(
      { emergency, robots },
      { timeoutMs: STOP_CALL_TIMEOUT_MS },
    );
    return {
      incomplete,
      results: results.map(({ robot, stopped, error, pending }) => ({
        robot,
        confirmed: stopped,
        error,
        pending,
      })),
    };
  };
  const resetAll = async (): Promise<Answer> => {
    const { results, incomplete } = await teleop.resetAll({}, { timeoutMs: RESET_TIMEOUT_MS });
    return {
      incomplete,
      results: results.map(({ robot, clear, error, pending }) => ({
        robot,
        confirmed: clear,
        error,
        pending,
      })),
    };
  };

  async function run(action: FleetAction, call: () => Promise<Answer>): Promise<FleetReport> {
    const asked = { action, askedAt: new Date() };
    const first = attempt(asked, call);
    if (action === "stop" && isUnanswered(report.get())) return first;

    shown.abort();
    shown = new AbortController();
    const { signal } = shown;
    report.set({ ...asked, state: "asked" });
    const follow = async (outcome: FleetReport): Promise<void> => {
      if (signal.aborted) return;
      report.set(outcome);
      if (!isUnanswered(outcome)) return;
      await pause(RESEND_MS, signal);
      if (!signal.aborted) void attempt(asked, call).then(follow);
    };
    void first.then(follow);
    return first;
  }

  return {
    report,
    stop: () => run("stop", () => stopAll(false)),
    stopOne: (robot) => attempt({ action: "stop", askedAt: new Date() }, () => stopAll(false, [robot])),
    emergencyStop: () => emergencyStop(undefined),
    emergencyStopOne(robot) {
      // The earlier emergency stop that this one replaces must still arrive.
      const earlier = isUnanswered(report.get()) ? targets : [];
      return emergencyStop(earlier && [...new Set([...earlier, robot])]);
    },
    reset: () => run("reset", resetAll),
    dismiss() {
      shown.abort();
      report.set(undefined);
    },
    watch: (signal) => watchFleet(transport, signal),
    thumbnail: (robot, signal) => fetchThumbnail(transport, robot, signal),
    known: () => teleop.listKnownRobots({}, { timeoutMs: STOP_CALL_TIMEOUT_MS }),
    forget: async (robot) => void (await teleop.forgetRobot({ robot })),
  };
}

function attempt(
  asked: { action: FleetAction; askedAt: Date },
  call: () => Promise<Answer>,
): Promise<FleetReport> {
  return call().then(
    (answer) => ({ ...asked, state: "answered", answeredAt: new Date(), ...answer }),
    (error: unknown) => ({
      ...asked,
      state: "failed",
      reason: describeError(error),
      resending: asked.action === "emergency_stop" && !isFinal(error),
    }),
  );
}

/** Whether this is an emergency stop that is still on its way to the hub. */
export function isUnanswered(report: FleetReport | undefined): boolean {
  if (report?.action !== "emergency_stop") return false;
  return report.state === "asked" || (report.state === "failed" && report.resending);
}
