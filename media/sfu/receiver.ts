import { type ParticipantInfo, SignalRequest, SignalResponse } from "@livekit/protocol";
import type { Track } from "node-datachannel";
import { aborted, onAbort, within } from "../../util/async/lifetime.ts";

/** Of LiveKit's signalling. In this one the server makes the offers. */
const PROTOCOL = 9;

export interface ReceiverOptions {
  /** LiveKit's own address. */
  url: string;
  token: string;
  /** Whose video track to receive. */
  publisher: string;
  onPacket(packet: Buffer, requestKeyframe: () => void): void;
}

/**
 * Receives one track's RTP packets until the signal aborts, and rejects when the track or the connection ends. It speaks
 * LiveKit's signalling itself: the native client hides the timestamps, and WHIP subscribes to every track of the room.
 */
export async function receiveTrack(
  { url, token, publisher, onPacket }: ReceiverOptions,
  signal: AbortSignal,
): Promise<void> {
  const rtc = await import("node-datachannel");
  if (signal.aborted) return;
  const life = within(signal);
  const query = new URLSearchParams({ access_token: token, auto_subscribe: "0", protocol: String(PROTOCOL) });
  const socket = new WebSocket(`${url.replace(/^http/, "ws")}/rtc?${query}`);
  // The first offer has no track yet, and the library would then leave out SRTP for good.
  const peer = new rtc.PeerConnection("receiver", {
    iceServers: [],
    enableIceTcp: true,
    forceMediaTransport: true,
  });
  const send = (message: ConstructorParameters<typeof SignalRequest>[0] & object): void => {
    if (socket.readyState === WebSocket.OPEN)
      socket.send(new Uint8Array(new SignalRequest(message).toBinary()));
  };
  const guarded =
    <T>(handle: (value: T) => void) =>
    (value: T): void => {
      try {
        if (!life.signal.aborted) handle(value);
      } catch (error) {
        life.abort(error);
      }
    };

  let received: Track | undefined;
  const close = (): void => {
    received?.close();
    peer.close();
  };
  // As in the sender, the library lets go of each object only after a listener for its end has run.
  peer.onStateChange((state) => {
    if (state === "failed" || state === "closed")
      life.abort(new Error("the connection to LiveKit has ended"));
    if (state === "closed") close();
  });
  peer.onTrack((track) => {
    if (life.signal.aborted || received) return track.close();
    received = track;
    track.onClosed(close);
    track.setMediaHandler(new rtc.RtcpReceivingSession());
    track.onMessage(guarded((packet) => onPacket(packet, () => track.requestKeyframe())));
  });
  peer.onLocalDescription((sdp, type) => send({ message: { case: "answer", value: { type, sdp } } }));

  let subscribed: string | undefined;
  const subscribe = (participants: ParticipantInfo[]): void => {
    const found = participants.findLast(({ identity }) => identity === publisher);
    const sid = found?.tracks[0]?.sid;
    if (!found || sid === subscribed) return;
    if (subscribed) throw new Error("the track has ended");
    subscribed = sid;
    send({ message: { case: "subscription", value: { trackSids: [sid ?? ""], subscribe: true } } });
  };
  const candidates: { candidate: string; sdpMid: string | null }[] = [];
  socket.binaryType = "arraybuffer";
  socket.onclose = () => life.abort(new Error("LiveKit has closed the connection"));
  socket.onmessage = guarded(({ data }) => {
    const { message } = SignalResponse.fromBinary(new Uint8Array(data));
    if (message.case === "join") subscribe(message.value.otherParticipants);
    if (message.case === "update") subscribe(message.value.participants);
    if (message.case === "offer") peer.setRemoteDescription(message.value.sdp, "offer");
    if (message.case === "trickle" && message.value.candidateInit)
      candidates.push(JSON.parse(message.value.candidateInit));
    if (peer.remoteDescription())
      for (const { candidate, sdpMid } of candidates.splice(0))
        peer.addRemoteCandidate(candidate, sdpMid || "0");
  });
  onAbort(life.signal, () => {
    send({ message: { case: "leave", value: {} } });
    socket.close();
    close();
  });
  await aborted(life.signal);
  if (!signal.aborted) throw life.signal.reason;
}
