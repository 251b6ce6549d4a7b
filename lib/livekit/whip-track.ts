import { randomInt } from "node:crypto";
import type { PeerConnection } from "node-datachannel";
import { aborted, after, every, onAbort, unlessAborted, within } from "../async/lifetime.ts";
import { follow, type ReadonlyValue, until, Value } from "../async/value.ts";
import type { AccessUnit } from "../video/h264.ts";
import type { Timed } from "../video/picture.ts";
import { keepTrying, type RoomEntry } from "./room.ts";

const PAYLOAD_TYPE = 102;
const TICKS_PER_MS = 90;
const MAX_PACKET_BYTES = 1150;
const CONNECT_MS = 10_000;
/** LiveKit reports on a track every second, so this much silence means that it has gone. */
const SILENCE_MS = 3000;
const PRIME_EVERY_MS = 100;
const PRIME_FOR_MS = 1500;

let peers = 0;

export interface H264Stream {
  /** The units since the last keyframe, that one first, or only the newest when there are too many. */
  units: ReadonlyValue<Timed<AccessUnit>[]>;
  requestKeyframe(): void;
}

/** Sends H.264 as it is, through WHIP, until the signal aborts. Its RTP timestamps are the capture times. */
export function publishH264(
  camera: string,
  entry: RoomEntry,
  stream: H264Stream,
  signal: AbortSignal,
): Promise<void> {
  return keepTrying(`camera "${camera}"`, entry.log, signal, async (connection, end) => {
    const rtc = await import("node-datachannel");
    connection.throwIfAborted();
    const peer = new rtc.PeerConnection(camera, { iceServers: [] });
    const ssrc = randomInt(1, 2 ** 31);
    const video = new rtc.Video("0", "SendOnly");
    video.addH264Codec(PAYLOAD_TYPE);
    video.addSSRC(ssrc, "reins", "reins", "passthrough");
    const track = peer.addTrack(video);
    peers++;
    onAbort(connection, () => {
      track.close();
      peer.close();
      // A closed track would keep the process alive until it is collected.
      if (--peers === 0) rtc.cleanup();
    });
    const rtp = new rtc.RtpPacketizationConfig(ssrc, "reins", PAYLOAD_TYPE, TICKS_PER_MS * 1000);
    const packetizer = new rtc.H264RtpPacketizer("LongStartSequence", rtp, MAX_PACKET_BYTES);
    packetizer.addToChain(new rtc.RtcpSrReporter(rtp));
    packetizer.addToChain(new rtc.RtcpNackResponder());
    track.setMediaHandler(packetizer);

    const open = new Value(false);
    const priming = within(connection);
    let unansweredSince: number | undefined;
    track.onOpen(() => open.set(true));
    track.onMessage((rtcp) => {
      unansweredSince = undefined;
      if (!asksForKeyframe(rtcp)) return;
      priming.abort();
      stream.requestKeyframe();
    });
    const connecting = AbortSignal.any([connection, AbortSignal.timeout(CONNECT_MS)]);
    await using _session = await negotiate(peer, entry, connecting);
    await until(open, Boolean, connecting);

    let ticks = -1;
    const send = (unit: Timed<AccessUnit> | undefined): void => {
      if (!unit || connection.aborted) return;
      unansweredSince ??= performance.now();
      if (!track.isOpen() || performance.now() - unansweredSince > SILENCE_MS) return end();
      ticks = Math.max(ticks + 1, Math.floor(unit.captureMs * TICKS_PER_MS));
      rtp.timestamp = ticks % 2 ** 32;
      track.sendMessageBinary(unit.data);
    };
    // The first viewer can subscribe only once packets flow, and would then miss the keyframe. So the keyframe
    // alone is repeated until a viewer asks for it, and the stream then catches up from there.
    every(PRIME_EVERY_MS, priming.signal, () => send(stream.units.get()[0]));
    send(stream.units.get()[0]);
    after(PRIME_FOR_MS, priming.signal, () => priming.abort());
    await aborted(priming.signal);
    for (const unit of stream.units.get().slice(0, -1)) send(unit);
    follow(stream.units, connection, (units) => send(units.at(-1)));
    await aborted(connection);
  });
}

async function negotiate(
  peer: PeerConnection,
  entry: RoomEntry,
  signal: AbortSignal,
): Promise<AsyncDisposable> {
  const gathered = new Promise<void>((resolve) =>
    peer.onGatheringStateChange((state) => state === "complete" && resolve()),
  );
  peer.setLocalDescription();
  const url = `${entry.url}/rtc/whip`;
  const headers = { authorization: `Bearer ${await entry.ticket(signal)}` };
  await unlessAborted(gathered, signal);
  const response = await fetch(url, {
    method: "POST",
    headers: { ...headers, "content-type": "application/sdp" },
    body: peer.localDescription()?.sdp,
    signal,
  });
  const answer = await response.text();
  if (response.status !== 201) throw new Error(`the hub refused the stream: ${answer.slice(0, 200)}`);
  peer.setRemoteDescription(answer, "answer");
  const session = new URL(response.headers.get("location") ?? "", url);
  return {
    // If this is lost, LiveKit notices by itself.
    [Symbol.asyncDispose]: () =>
      fetch(session, { method: "DELETE", headers, signal: AbortSignal.timeout(1000) }).then(
        () => {},
        () => {},
      ),
  };
}

/** Whether a compound RTCP packet holds a picture loss indication or a full intra request. */
function asksForKeyframe(rtcp: Buffer): boolean {
  for (let at = 0; at + 4 <= rtcp.length; at += 4 * (rtcp.readUInt16BE(at + 2) + 1)) {
    if (rtcp[at + 1] === 206 && [1, 4].includes((rtcp[at] as number) & 0x1f)) return true;
  }
  return false;
}
