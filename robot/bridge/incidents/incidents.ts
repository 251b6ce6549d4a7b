import { create } from "@bufbuild/protobuf";
import { isNeutral } from "../../../protocol/drive/twist.ts";
import { IncidentsOfferSchema } from "../../../protocol/gen/reins/v1/incident_pb.ts";
import type { BridgeContext } from "../context.ts";
import type { Drive } from "../drive/teleop.ts";
import { linkIncidents } from "./link.ts";
import type { Traffic } from "./pace.ts";
import type { IncidentStore } from "./types.ts";

/** A driver who pauses for less than this is still driving. */
const DRIVEN_FOR_MS = 3000;

/** What the black box uses of the bridge. */
export interface Incidents {
  /** Offers the incidents to every hub. */
  serve(store: IncidentStore): void;
  audit: BridgeContext["audit"];
}

export function startIncidents(context: BridgeContext, drive: Drive): Incidents {
  const { hubs, now, audit } = context;
  let movedMs = -Infinity;
  const noteMotion = (moves: boolean): void => {
    if (moves) movedMs = now();
  };

  /** All hubs are taken to share one uplink. */
  const traffic = (): Traffic => {
    const driver = drive.state.get()?.driver;
    const pictureIsShort = hubs.some(({ channelBitrate }) => channelBitrate < Infinity);
    if (driver && (now() - movedMs < DRIVEN_FOR_MS || pictureIsShort)) return "driven";
    return driver || hubs.some(({ demand }) => demand.get().viewers.length > 0) ? "watched" : "alone";
  };

  return {
    audit,
    serve(store) {
      context.offer({ incidents: create(IncidentsOfferSchema, store.list().offer) });
      drive.events.on("output", ({ twist }) => noteMotion(!isNeutral(twist)));
      drive.events.on("stream", ({ values }) => noteMotion(values !== undefined));
      for (const hub of hubs) linkIncidents(context, hub, store, traffic);
    },
  };
}
