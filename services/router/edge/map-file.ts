import { basename, dirname } from "node:path";
import { Code, ConnectError } from "@connectrpc/connect";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { permitOf } from "../../../protocol/permit/gate.ts";
import { bearer } from "../access/authorizer.ts";
import type { Edge } from "./edge-context.ts";

/** Below the hub's address. */
export const MAP_FILE_PATH = "api/map.pmtiles";

/** Serves the PMTiles file by ranges. It shows where the robots work, so it has the permit of GetMapTiles. */
export function serveMapFile({ app, authorizer }: Edge, file: string): void {
  const permit = permitOf(RouterService.method.getMapTiles);
  app.get(`/${MAP_FILE_PATH}`, async ({ headers, ip }, reply) => {
    const call = new AbortController();
    try {
      const credential = bearer(headers.authorization);
      await authorizer.authorize({
        permit,
        transport: "connect",
        credential,
        robot: "",
        source: ip,
        signal: call.signal,
      });
    } catch (error) {
      const { code, rawMessage } = ConnectError.from(error);
      const status = code === Code.Unauthenticated ? 401 : code === Code.PermissionDenied ? 403 : 503;
      return reply.code(status).send({ message: rawMessage });
    } finally {
      call.abort();
    }
    reply.header("cache-control", "private, no-cache");
    return reply.sendFile(basename(file), dirname(file), { cacheControl: false, dotfiles: "allow" });
  });
}
