import { Readable } from "node:stream";
import { Code, ConnectError } from "@connectrpc/connect";
import { codeToHttpStatus } from "@connectrpc/connect/protocol-connect";
import type { FastifyReply, FastifyRequest } from "fastify";
import { parse as parseRange } from "range-parser";
import { Incident_State } from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { permitOf } from "../../../protocol/permit/gate.ts";
import { bearer } from "../access/authorizer.ts";
import type { Edge } from "../edge/edge-context.ts";

type Request = FastifyRequest<{ Params: { robot: string; id: string } }>;

/** ReadIncident as a plain file with byte ranges, for `curl -C -` and for readers of MCAP that seek. */
export function serveIncidentFiles({ app, authorizer, context }: Edge): void {
  async function download(request: Request, reply: FastifyReply, closed: AbortSignal): Promise<FastifyReply> {
    const { robot, id } = request.params;
    const { caller, signal } = await authorizer.authorize({
      permit: permitOf(RouterService.method.readIncident),
      transport: "connect",
      credential: bearer(request.headers.authorization),
      robot,
      source: request.ip,
      signal: closed,
    });
    const router = context.peers.client(RouterService, caller);
    const { incidents, encrypted } = await router.listIncidents({}, { signal });
    if (encrypted)
      throw new ConnectError(
        `robot "${robot}" has a media passphrase, so its incidents travel encrypted: download this one in the cockpit or with the web SDK`,
        Code.FailedPrecondition,
      );
    const kept = incidents.find((each) => each.id === id && each.state === Incident_State.KEPT);
    const size = Number(kept?.bytes ?? 0);
    // An incident never changes, so its id is its version.
    const etag = `"${id}"`;
    const { range = "", "if-range": ifRange = etag } = request.headers;
    const asked = parseRange(size, kept && ifRange === etag ? range : "");
    if (asked.type === "bytes" && asked.ranges.length === 0)
      return reply.code(416).header("content-range", `bytes */${size}`).send();
    const only = asked.type === "bytes" && asked.ranges.length === 1 ? asked.ranges[0] : undefined;
    const { start, end } = only ?? { start: 0, end: size - 1 };

    let body: Readable | undefined;
    // For an incident that has no file, the robot's refusal says why.
    if (request.method === "GET" || !kept) {
      const read = { id, offset: BigInt(start), length: BigInt(end + 1 - start) };
      const parts = router.readIncident(read, { signal })[Symbol.asyncIterator]();
      const first = await parts.next();
      if (!kept)
        throw new ConnectError(`incident ${id} has only just been saved: ask again`, Code.Unavailable);
      async function* bytes(): AsyncIterable<Uint8Array> {
        for (let part = first; !part.done; part = await parts.next()) yield part.value.data;
      }
      body = Readable.from(bytes(), { objectMode: false });
    }
    if (only) reply.code(206).header("content-range", `bytes ${start}-${end}/${size}`);
    return reply
      .headers({
        "content-type": "application/octet-stream",
        "content-length": end + 1 - start,
        "content-disposition": `attachment; filename="${robot}-${encodeURIComponent(id)}.mcap"`,
        "accept-ranges": "bytes",
        "cache-control": "no-store",
        etag,
      })
      .send(body);
  }

  app.route({
    method: ["GET", "HEAD"],
    url: "/incidents/:robot/:id.mcap",
    handler(request: Request, reply) {
      const call = new AbortController();
      reply.raw.once("close", () => call.abort());
      return download(request, reply, call.signal).catch((error) => {
        const { code, rawMessage } = ConnectError.from(error);
        return reply.code(codeToHttpStatus(code)).type("text/plain").send(rawMessage);
      });
    },
  });
}
