/** Between a stream's description and the manifest's message for it. */
import type { DriveOffer } from "../gen/reins/v1/drive_pb.ts";
import { StreamKind as WireKind } from "../gen/reins/v1/stream_pb.ts";
import { STREAM_KINDS, type StreamKind, type StreamSpec } from "./streams.ts";

function wireKindOf(kind: StreamKind): WireKind {
  return WireKind[kind.toUpperCase() as Uppercase<StreamKind>];
}

export function streamOfferOf({ kind, axes, ...rest }: StreamSpec) {
  return { ...rest, kind: wireKindOf(kind), axes: [...axes] };
}

/** A kind that is newer than this code is left out, since its values could mean anything. */
export function streamsOf(offer: DriveOffer | undefined): StreamSpec[] {
  return (offer?.streamOffers ?? []).flatMap((stream) => {
    const kind = STREAM_KINDS.find((each) => wireKindOf(each) === stream.kind);
    return kind ? [{ ...stream, kind }] : [];
  });
}
