import type { IncomingHttpHeaders } from "node:http";
import cors from "@fastify/cors";
import type { FastifyInstance } from "fastify";

/** The other sites whose pages may call the hub, such as "https://ops.example.com". */
export type Origins = readonly string[];

const PREFLIGHT_MAX_AGE_S = 7200;

/** Why a browser's request is refused. Programs send no Origin, and are never refused here. */
export function originProblem(headers: IncomingHttpHeaders, listed: Origins): string | undefined {
  const { origin } = headers;
  if (origin === undefined || listed.includes(origin)) return undefined;
  // Only the browser can set these. A reverse proxy may rewrite Host, but passes the first on.
  if (headers["sec-fetch-site"] === "same-origin" || URL.parse(origin)?.host === headers.host)
    return undefined;
  return `pages from ${origin} may not call this hub: list the site with --allow-origin`;
}

export function guardOrigins(app: FastifyInstance, listed: Origins): void {
  app.addHook("onRequest", async (request, reply) => {
    const message = originProblem(request.headers, listed);
    if (message) await reply.code(403).send({ code: "permission_denied", message });
  });
  if (listed.length > 0) app.register(cors, { origin: [...listed], maxAge: PREFLIGHT_MAX_AGE_S });
}
