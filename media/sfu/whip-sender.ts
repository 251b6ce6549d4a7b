import { randomInt } from "node:crypto";
import { lookup } from "node:dns/promises";
import type { IceServer, PeerConnection } from "node-datachannel";
import { TICKS_PER_MS } from "../../protocol/video/timestamp.ts";
import { onAbort, settlesWithin, unlessAborted } from "../../util/async/lifetime.ts";
import { until, Value } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { Arrival } from "../rate/rate-control.ts";
import { readFeedback } from "../rtp/feedback.ts";
import { COUNTER_EXTENSION, PAYLOAD_TYPE, type Packet, payloadsOf, writePacket } from "../rtp/packets.ts";
import { Uplink } from "../rtp/uplink.ts";
import { turnServersIn, withHubFirst, withOneTcpCandidate, withoutCandidates } from "./ice-servers.ts";
import type { RoomEntry } from "./room.ts";

const NEGOTIATE_MS = 10_000;
/** For ICE and DTLS, whose lost packets are sent again after one second, then two. */
const CONNECT_MS = 5000;
/** LiveKit reports on a track every second, so this much silence means that it has gone. */
const SILENCE_MS = 4000;
/** It also reports after every 20 packets or so, so a busy track knows sooner that something is wrong. */
const REPORTED_PACKETS = 30;
const SUSPECT_MS = { busy: 350, quiet: 1200 };
/** For resending. It divides the range of sequence numbers, and is a second of video at 18 Mbit/s. */
const KEPT_PACKETS = 2048;
/** What an outage has swallowed is not sent again unasked: a keyframe is smaller. */
const MAX_REPAIR_AGE_MS = 300;
/** A TURN server that does not answer must not hold up the direct ways. */
const GATHER_MS = 1000;

/** Only an answer names the hub's TURN servers, so an attempt that finds no direct way leaves them for the next. */
const turnServers = new WeakMap<RoomEntry, IceServer[]>();

export interface WhipOptions {
  /** When frames reached the SFU. */
  onArrivals(arrivals: Arrival[]): void;
  onKeyframeRequest(): void;
  /** The SFU has gone. */
  onLost(): void;
}

export interface WhipSender extends AsyncDisposable {
  readonly uplink: Uplink;
  /** Whether the SFU should have answered by now. */
  isSilent(): boolean;
  /** Sends an access unit at once. */
  send(unit: Buffer, timestamp: number): void;
}

/** One H.264 track into LiveKit, until the signal aborts. It has no pacer, which would hold each frame for about 10 ms. */
export async function openWhip(
  entry: RoomEntry,
  options: WhipOptions,
  signal: AbortSignal,
): Promise<WhipSender> {
  const rtc = await import("node-datachannel");
  signal.throwIfAborted();
  const iceServers = turnServers.get(entry) ?? [];
  const peer = new rtc.PeerConnection("camera", { iceServers, enableIceTcp: true });
  const ssrc = randomInt(1, 2 ** 31);
  const video = new rtc.Video("0", "SendOnly");
  video.addH264Codec(PAYLOAD_TYPE);
  video.addSSRC(ssrc, "reins", "reins", "camera");
  const track = peer.addTrack(video);
  const close = (): void => {
    track.close();
    peer.close();
  };
  // The library lets go of each only after such a listener has run. Without, it keeps a pointer to the collected object.
  track.onClosed(close);
  peer.onStateChange((state) => state === "closed" && close());
  onAbort(signal, close);
  const clock = new rtc.RtpPacketizationConfig(ssrc, "reins", PAYLOAD_TYPE, TICKS_PER_MS * 1000);
  track.setMediaHandler(new rtc.RtcpSrReporter(clock));

  const uplink = new Uplink();
  const kept: Packet[] = [];
  let [sequence, answeredSequence, newestTicks] = [0, 0, 0];
  let unansweredSinceMs: number | undefined;
  const transmit = (packets: Packet[], resent = false): void => {
    try {
      // Whole copies in turn, so that the first is not held up and a burst of loss takes only one of them.
      for (let copy = uplink.copies; copy > 0 && !signal.aborted; copy--) {
        for (const packet of packets)
          track.sendMessageBinary(writePacket(packet, ssrc, uplink.sent(packet, resent)));
      }
    } catch {
      options.onLost();
    }
  };
  const hear = (rtcp: Buffer): void => {
    [unansweredSinceMs, answeredSequence] = [undefined, sequence];
    const { wantsKeyframe, missing, reports } = readFeedback(rtcp);
    const heard = reports.map((report) => uplink.hear(report));
    for (const { arrivals } of heard) options.onArrivals(arrivals);
    const asked = missing.flatMap((number) => {
      const packet = kept[number % KEPT_PACKETS];
      return packet && packet.sequence % 2 ** 16 === number ? [packet] : [];
    });
    const wanted = ({ ticks }: Packet): boolean => newestTicks - ticks < MAX_REPAIR_AGE_MS * TICKS_PER_MS;
    transmit([...asked, ...heard.flatMap(({ lost }) => lost).filter(wanted)], true);
    if (wantsKeyframe) options.onKeyframeRequest();
  };
  track.onMessage((rtcp) => {
    try {
      hear(rtcp);
    } catch (error) {
      entry.log.debug(`a report from the SFU cannot be read: ${(error as Error).message}`);
    }
  });
  const isSilent = (): boolean => {
    const suspectMs = sequence - answeredSequence > REPORTED_PACKETS ? SUSPECT_MS.busy : SUSPECT_MS.quiet;
    return monotonicMs() - (unansweredSinceMs ?? Infinity) > suspectMs;
  };
  const send: WhipSender["send"] = (unit, ticks) => {
    unansweredSinceMs ??= monotonicMs();
    if (signal.aborted || monotonicMs() - unansweredSinceMs > SILENCE_MS) return options.onLost();
    if (isSilent()) entry.onSilence?.();
    newestTicks = ticks;
    clock.timestamp = ticks % 2 ** 32;
    const packets = payloadsOf(unit).map((parts, index, all) => {
      const packet = { sequence, ticks, last: index === all.length - 1, parts };
      kept[sequence++ % KEPT_PACKETS] = packet;
      return packet;
    });
    transmit(packets);
  };

  const open = new Value(false);
  track.onOpen(() => open.set(true));
  const leave = await negotiate(peer, entry, AbortSignal.any([signal, AbortSignal.timeout(NEGOTIATE_MS)]));
  await until(open, Boolean, AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)])).catch(async () => {
    await leave();
    throw signal.reason ?? new Error("no packet reaches the hub's LiveKit");
  });
  if (iceServers.length === 0) turnServers.delete(entry);
  return { uplink, isSilent, send, [Symbol.asyncDispose]: leave };
}

/** Returns what ends the session. */
async function negotiate(
  peer: PeerConnection,
  entry: RoomEntry,
  signal: AbortSignal,
): Promise<() => Promise<void>> {
  const gathered = new Promise<void>((resolve) =>
    peer.onGatheringStateChange((state) => state === "complete" && resolve()),
  );
  peer.setLocalDescription();
  const url = entry.whipUrl;
  const { hostname } = new URL(url);
  // Nothing waits for this. Behind a proxy, it may never be known.
  let hubAddresses: string[] = [];
  lookup(hostname.replace(/^\[|\]$/g, ""), { all: true }).then(
    (found) => (hubAddresses = found.map(({ address }) => address)),
    () => {},
  );
  const headers = { authorization: `Bearer ${await entry.ticket(signal)}` };
  await unlessAborted(settlesWithin(gathered, GATHER_MS), signal);
  const { id, uri } = COUNTER_EXTENSION;
  const offer = peer.localDescription()?.sdp ?? "";
  // Only after an attempt that found no way is LiveKit asked to look for one too.
  const sdp = turnServers.has(entry) ? offer : withoutCandidates(offer);
  const response = await fetch(url, {
    method: "POST",
    headers: { ...headers, "content-type": "application/sdp" },
    body: `${sdp}a=extmap:${id} ${uri}\r\na=rtcp-fb:${PAYLOAD_TYPE} transport-cc\r\n`,
    signal,
  });
  const answer = await response.text();
  if (response.status !== 201) throw new Error(`the hub refused the stream: ${answer.slice(0, 200)}`);
  turnServers.set(entry, turnServersIn(response.headers.get("link") ?? ""));
  peer.setRemoteDescription(withHubFirst(withOneTcpCandidate(answer, hostname), hubAddresses), "answer");
  const session = new URL(response.headers.get("location") ?? "", url);
  // If this is lost, LiveKit notices by itself.
  return () =>
    fetch(session, { method: "DELETE", headers, signal: AbortSignal.timeout(1000) }).then(
      () => {},
      () => {},
    );
}
