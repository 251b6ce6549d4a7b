import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import type { FleetRobot } from "../../protocol/gen/reins/v1/fleet_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { callBidiStream } from "../../protocol/rpc/call-stream.ts";
import { ROBOT_HEADER } from "../../protocol/rpc/headers.ts";
import { after } from "../../util/async/lifetime.ts";

/** The 20 s that a robot may take for consent, and the start of a camera that nobody watches. */
const TIMEOUT_MS = 30_000;

/**
 * One frame of the small JPEG rendition, so the robot's uplink carries no more than that. It comes on a
 * WebSocket: unary calls that wait for cameras would use up the browser's connections, which a stop needs.
 */
export async function fetchThumbnail(
  transport: Transport,
  { id, status }: FleetRobot,
  signal: AbortSignal,
): Promise<Blob> {
  const camera = status?.thumbnailCamera;
  if (!camera) throw new ConnectError(`robot "${id}" offers no thumbnail`, Code.FailedPrecondition);
  const noPicture = new ConnectError(`camera "${camera}" gives no picture`, Code.Unavailable);
  let jpeg: Blob | undefined;
  const { watchVideo } = createClient(RouterService, transport);
  await callBidiStream(watchVideo, { signal, headers: { [ROBOT_HEADER]: id } }, (stream) => {
    stream.send({ viewerId: "thumbnail", report: { rendition: { camera, small: true, jpeg: true } } });
    after(TIMEOUT_MS, stream.signal, () => stream.close(noPicture));
    return ({ frame }) => {
      if (!frame) return;
      jpeg = new Blob([frame.data as Uint8Array<ArrayBuffer>], { type: "image/jpeg" });
      stream.close();
    };
  });
  if (!jpeg) throw noPicture;
  return jpeg;
}
