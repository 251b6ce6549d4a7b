import type { DescService } from "@bufbuild/protobuf";
import { type ConnectRouter, createContextValues, type ServiceImpl } from "@connectrpc/connect";
import { fastifyConnectPlugin } from "@connectrpc/connect-fastify";
import type { FastifyInstance } from "fastify";
import { Health } from "../../../protocol/gen/grpc/health/v1/health_pb.ts";
import type { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import type { SiteOptions } from "../../../protocol/site-options.ts";
import { Scheduler } from "../../../util/async/scheduler.ts";
import { VERSION } from "../../../util/package.ts";
import { type Readiness, serveGrpcHealth, serveHealthRoutes } from "../../shared/health.ts";
import { serverOptions } from "../../shared/serve.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { SERVICES } from "../../shared/service-names.ts";
import { Authorizer } from "../access/authorizer.ts";
import { serveRobotApi } from "../api/api.ts";
import { serveIncidentFiles } from "../incidents/download.ts";
import { DialledAddresses } from "../sfu/dialled-addresses.ts";
import { serveWhip } from "../whip/whip.ts";
import type { Edge } from "./edge-context.ts";
import { serveFiles } from "./files.ts";
import { forwardedMethods } from "./forward.ts";
import { serveMapFile } from "./map-file.ts";
import { SOURCE } from "./procedure.ts";
import { PublicServer } from "./public-server.ts";
import { serveReflection } from "./reflection.ts";
import { largeBodyLimit, limitRequests, MAX_ANONYMOUS_BYTES, requestHolder } from "./request-limits.ts";
import { proxyRtc } from "./rtc-proxy.ts";
import { type FindHandler, serveSocketCall } from "./socket-calls.ts";
import type { PublicTls } from "./tls.ts";
import { Upgrades } from "./upgrades.ts";

/** The hub's one public port, not yet listening. */
export function createEdge(
  context: ServiceContext,
  own: ServiceImpl<typeof RouterService>,
  siteOptions: SiteOptions,
  tls: PublicTls | undefined,
  readiness: Readiness,
): FastifyInstance {
  const publicServer = new PublicServer(siteOptions, tls);
  const { app } = publicServer;
  const authorizer = new Authorizer(context);
  const scheduler = new Scheduler();
  limitRequests(app, scheduler);
  const upgrades = new Upgrades(publicServer, (upgrade) => serveSocketCall(edge, upgrade, findHandler));
  const edge: Edge = {
    context,
    app,
    upgrades,
    authorizer,
    scheduler,
    largeBodies: largeBodyLimit(),
    dialled: new DialledAddresses(),
  };
  const robotApi = serveRobotApi(edge);

  // These options are for health and reflection, which need no sign-in. Each procedure has its own.
  const options = { ...serverOptions(context, "public"), readMaxBytes: MAX_ANONYMOUS_BYTES };
  const hubServices: DescService[] = [...Object.values(SERVICES), Health];
  const procedures = forwardedMethods(edge, own);
  const routes = (router: ConnectRouter): void => {
    router.handlers.push(...procedures);
    serveGrpcHealth(router, readiness);
    serveReflection(
      router,
      async (call) => [...hubServices, ...(await robotApi.visibleServices(call))],
      (call) =>
        scheduler.turn(
          requestHolder(call.values.get(SOURCE), call.requestHeader.get("authorization")),
          "normal",
        ),
    );
  };
  const contextValues = ({ ip }: { ip: string }) => createContextValues().set(SOURCE, ip);
  app.register(fastifyConnectPlugin, { ...options, routes, contextValues });

  const handlers = new Map(procedures.map((handler) => [handler.requestPath, handler]));
  const findHandler: FindHandler = async (path, ...rest) =>
    handlers.get(path) ?? robotApi.findHandler(path, ...rest);

  serveHealthRoutes(app, readiness);
  app.get("/api/info", ({ raw }) => ({
    version: VERSION,
    rtc: context.livekitUrl !== undefined,
    singleSignOn: context.keyring.oidc?.label,
    // Behind a proxy that ends TLS, the browser sees another certificate.
    authority: "encrypted" in raw.socket ? publicServer.fingerprint : undefined,
  }));
  if (context.livekitUrl) proxyRtc(edge, context.livekitUrl);
  if (context.livekitUrl) serveWhip(edge, context.livekitUrl);
  serveIncidentFiles(edge);
  if (context.mapTiles.file) serveMapFile(edge, context.mapTiles.file);
  serveFiles(app, siteOptions.serveDir);
  return app;
}
