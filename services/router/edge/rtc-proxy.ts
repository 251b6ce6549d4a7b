import { text } from "node:stream/consumers";
import { Code, ConnectError } from "@connectrpc/connect";
import { TokenVerifier } from "livekit-server-sdk";
import { WebSocket } from "ws";
import { LIVEKIT_KEY } from "../../../protocol/access/secrets.ts";
import { RateLimit } from "../../../protocol/channels/rate-limit.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { isFinal } from "../../../protocol/rpc/redial.ts";
import { HIGH_WATER_BYTES } from "../../../protocol/rpc/socket-frames.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { hasLostKey } from "../../shared/access/robot-tickets.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { bearer } from "../access/authorizer.ts";
import { addToSignal } from "../sfu/candidates.ts";
import type { Edge } from "./edge-context.ts";
import type { Upgrade } from "./upgrades.ts";

const TIMEOUT_MS = 5000;
/** LiveKit itself reads a message of any size. The largest real one is an SDP, of about 4 KiB for each track. */
const MAX_MESSAGE_BYTES = 512 << 10;
/** LiveKit drops a connection, with no reason given, when 200 of its messages wait. A burst stays below that. */
const MAX_MESSAGES = { hz: 100, burstMs: 1500 };
const NORMAL_CLOSURE = 1000;
const POLICY_VIOLATION = 1008;
const INTERNAL_ERROR = 1011;

/**
 * LiveKit cannot revoke a token, so its signalling is reachable only here, and only for a
 * participant that belongs in the room now. Returns the token that was checked.
 */
export async function checkTicket(
  context: ServiceContext,
  url: URL,
  authorization: string | undefined,
): Promise<string> {
  const token = bearer(authorization) || (url.searchParams.get("access_token") ?? "");
  const claims = await new TokenVerifier(LIVEKIT_KEY, context.secrets.livekit)
    .verify(token)
    .catch(() => undefined);
  const robot = claims?.video?.room;
  if (!robot || !claims.sub) throw new ConnectError("a ticket from Join is needed", Code.Unauthenticated);
  if (hasLostKey(context, robot, claims.sub, claims.attributes))
    throw new ConnectError("the key that got this ticket has been removed", Code.Unauthenticated);
  const signalling = context.peers.client(SignallingService, { robot });
  await signalling.checkParticipant({ identity: claims.sub }, { timeoutMs: TIMEOUT_MS });
  return token;
}

export function proxyRtc({ app, upgrades, context, dialled }: Edge, livekitUrl: string): void {
  const target = (url: URL): URL => {
    const inner = new URL(url.pathname + url.search, livekitUrl);
    inner.searchParams.delete("access_token");
    // With it, LiveKit would let the holder in under a second identity.
    inner.searchParams.delete("publish");
    return inner;
  };
  const statusOf = (error: unknown): number => (isFinal(error) ? 401 : 503);

  for (const path of ["/rtc", "/rtc/v1"]) {
    upgrades.on(path, (upgrade) => {
      checkTicket(context, upgrade.url, upgrade.request.headers.authorization).then(
        async (token) => proxySocket(upgrade, target(upgrade.url), token, await dialled.of(upgrade.request)),
        (error: unknown) => upgrade.refuse(statusOf(error), reasonOf(error)),
      );
    });
    app.get(`${path}/validate`, async (request, reply) => {
      const url = new URL(request.url, "http://hub");
      try {
        const token = await checkTicket(context, url, request.headers.authorization);
        const headers = { authorization: `Bearer ${token}` };
        const answer = await fetch(target(url), { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
        return reply.code(answer.status).send(await answer.text());
      } catch (error) {
        return reply.code(statusOf(error)).send(reasonOf(error));
      }
    });
  }
}

/** The caller's handshake completes only after LiveKit's, so that it gets LiveKit's own refusal. */
function proxySocket(
  { request, socket, accept, refuse }: Upgrade,
  url: URL,
  token: string,
  addresses: string[],
): void {
  if (socket.destroyed) return;
  const livekit = new WebSocket(url, {
    headers: { authorization: `Bearer ${token}`, "user-agent": request.headers["user-agent"] ?? "" },
    handshakeTimeout: TIMEOUT_MS,
    perMessageDeflate: false,
  });
  const unreachable = (): void => refuse(503, "LiveKit does not answer");
  socket.on("close", () => livekit.terminate());
  livekit.on("error", () => {}).once("close", unreachable);
  livekit.once("unexpected-response", (_request, response) => {
    text(response).then((reason) => refuse(response.statusCode ?? 502, reason), unreachable);
  });
  livekit.once("open", () => {
    livekit.off("close", unreachable);
    accept({ maxBytes: MAX_MESSAGE_BYTES, paced: true }, (caller) => {
      const rate = new RateLimit();
      caller.on("error", () => {});
      caller.on("message", () => {
        if (rate.take(MAX_MESSAGES.hz, monotonicMs(), MAX_MESSAGES.burstMs)) return;
        caller.close(POLICY_VIOLATION, `signalling takes ${MAX_MESSAGES.hz} messages a second`);
        livekit.terminate();
      });
      relay(caller, livekit);
      relay(livekit, caller, addresses.length > 0 ? (bytes) => addToSignal(bytes, addresses) : undefined);
    });
  });
}

/** `from` is not read while `to` is behind. `rewrite` replaces each binary message. */
function relay(from: WebSocket, to: WebSocket, rewrite?: (bytes: Buffer) => Uint8Array[]): void {
  from.on("message", (data: Buffer, binary) => {
    for (const message of binary && rewrite ? rewrite(data) : [data])
      to.send(message, { binary }, () => to.bufferedAmount <= HIGH_WATER_BYTES && from.resume());
    if (to.readyState === WebSocket.OPEN && to.bufferedAmount > HIGH_WATER_BYTES) from.pause();
  });
  from.on("close", (code) => to.close(code === NORMAL_CLOSURE ? code : INTERNAL_ERROR));
}
