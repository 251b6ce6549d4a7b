import { fromJson, type JsonObject, toJson } from "@bufbuild/protobuf";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import { type Robot, RobotSchema } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { onAbort, unlessAborted } from "../../util/async/lifetime.ts";
import { follow } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { Store, Table } from "../shared/store/store.ts";
import { type Presence, SILENT_MS } from "./presence.ts";

const LIFETIME_MS = 10_000;

/** An online robot, on any replica. `summary` is the same object for as long as nothing in it changes. */
export interface Listing {
  summary: Robot;
  pinId: string | undefined;
  silent: boolean;
}

interface ReadEntry extends Omit<Listing, "silent"> {
  entry: string;
  json: string;
  changedMs: number;
}

export function pinIdOf(session: Session | undefined): string | undefined {
  return session?.origin.case === "pinId" ? session.origin.value : undefined;
}

/** Whether a session that came from this PIN, or from none, may see a robot whose PIN is `current`. */
export function hasPin(sessionPinId: string | undefined, current: string | undefined): boolean {
  return !sessionPinId || !current || current === sessionPinId;
}

/**
 * How replicas tell each other of their robots. An entry is the bridge's instance and the count of its messages, a
 * space, and its summary with `pinId` as JSON. An entry that stops changing shows that its robot or replica is silent.
 */
export class Listings {
  readonly #table: Table;
  #read = new Map<string, ReadEntry>();

  constructor(store: Store) {
    this.#table = store.volatile("robots");
  }

  /** The store logs its own trouble, and the next heartbeat repeats a failed write. */
  publish({ id, instance, summary, pinId, messageCount, signal }: Presence): void {
    let json: string | undefined;
    let entry = "";
    for (const value of [summary, pinId]) value.subscribe(() => (json = undefined));
    follow(messageCount, signal, (count) => {
      json ??= JSON.stringify({ ...(toJson(RobotSchema, summary.get()) as JsonObject), pinId: pinId.get() });
      entry = `${instance}:${count} ${json}`;
      this.#table.put(id, entry, LIFETIME_MS).catch(() => {});
    });
    onAbort(signal, () => void this.#table.remove(id, entry).catch(() => {}));
  }

  /** Reads the entries of other replicas' robots. Resolves false if the store does not answer in time. */
  async refresh(isLocal: (robot: string) => boolean, waitMs: number): Promise<boolean> {
    const entries = await unlessAborted(this.#table.all(), AbortSignal.timeout(waitMs)).catch(
      () => undefined,
    );
    if (!entries) return false;
    const read = new Map<string, ReadEntry>();
    for (const [id, entry] of entries) if (!isLocal(id)) read.set(id, parse(entry, this.#read.get(id)));
    this.#read = read;
    return true;
  }

  /** Other replicas' robots, as last read. */
  remote(): Map<string, Listing> {
    const nowMs = monotonicMs();
    return new Map(
      [...this.#read].map(([id, { summary, pinId, changedMs }]) => [
        id,
        { summary, pinId, silent: nowMs - changedMs > SILENT_MS },
      ]),
    );
  }
}

function parse(entry: string, earlier: ReadEntry | undefined): ReadEntry {
  if (entry === earlier?.entry) return earlier;
  const current = { entry, json: entry.slice(entry.indexOf(" ")), changedMs: monotonicMs() };
  if (current.json === earlier?.json) return { ...earlier, ...current };
  const fields = JSON.parse(current.json);
  const summary = fromJson(RobotSchema, fields, { ignoreUnknownFields: true });
  return { ...current, summary, pinId: fields.pinId };
}
