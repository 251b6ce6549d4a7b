import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ListIncidentsResponseSchema } from "../../../protocol/gen/reins/v1/incident_pb.ts";

export interface Mark {
  cause: "emergency_stop" | "help" | "button";
  by?: string;
  note?: string;
}

export interface Marked {
  id: string;
  /** Why the mark is not on disk yet. Empty when it is. */
  problem: string;
}

/** A robot's incidents, as the black box keeps them. */
export interface IncidentStore {
  list(): MessageInitShape<typeof ListIncidentsResponseSchema>;
  /** It never rejects, and the mark counts from the call. */
  mark(mark: Mark): Promise<Marked>;
  /** The file of a kept incident. For any other it throws a ConnectError that says why there is none. */
  pathOf(id: string): string;
}
