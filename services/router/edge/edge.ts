import type { DescService } from "@bufbuild/protobuf";
import { type ConnectRouter, createContextValues, type ServiceImpl } from "@connectrpc/connect";
import { fastifyConnectPlugin } from "@connectrpc/connect-fastify";
import type { FastifyInstance } from "fastify";
import { Health } from "../../../lib/gen/grpc/health/v1/health_pb.ts";
import type { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import { type Readiness, serveGrpcHealth, serveHealthRoutes } from "../../../lib/hub/health.ts";
import { serverOptions } from "../../../lib/hub/serve.ts";
import { SERVICES, type ServiceContext } from "../../../lib/hub/service.ts";
import type { SiteOptions } from "../../../lib/hub/site-options.ts";
import { VERSION } from "../../../lib/state/package.ts";
import { Door } from "../access/door.ts";
import { serveRobotApi } from "../api/api.ts";
import { serveWhip } from "../whip/whip.ts";
import { serveFiles } from "./files.ts";
import { forwardedMethods, SOURCE } from "./forward.ts";
import { serveReflection } from "./reflection.ts";
import { proxyRtc } from "./rtc-proxy.ts";
import { Site } from "./site.ts";
import { type FindHandler, SocketCall } from "./socket-calls.ts";
import { MAX_REQUEST_BYTES, Upgrades } from "./upgrades.ts";

/** What a route on the public port is built from. */
export interface Edge {
  context: ServiceContext;
  app: FastifyInstance;
  upgrades: Upgrades;
  door: Door;
}

/** The hub's one public port, not yet listening. */
export function createEdge(
  context: ServiceContext,
  own: ServiceImpl<typeof RouterService>,
  siteOptions: SiteOptions,
  readiness: Readiness,
): FastifyInstance {
  const site = new Site(siteOptions, context.log, context.signal);
  const { app } = site;
  const door = new Door(context);
  const upgrades = new Upgrades(site, ({ url, source, accept }) =>
    accept((socket) => new SocketCall(context, socket).serve(url.pathname, source, findHandler)),
  );
  const edge: Edge = { context, app, upgrades, door };
  const robotApi = serveRobotApi(edge);

  const options = { ...serverOptions(context, "public"), readMaxBytes: MAX_REQUEST_BYTES };
  const hubServices: DescService[] = [...Object.values(SERVICES), Health];
  const procedures = forwardedMethods(context, door, own);
  const routes = (router: ConnectRouter): void => {
    router.handlers.push(...procedures);
    serveGrpcHealth(router, readiness);
    serveReflection(router, async (call) => [...hubServices, ...(await robotApi.visibleServices(call))]);
  };
  const contextValues = ({ ip }: { ip: string }) => createContextValues().set(SOURCE, ip);
  app.register(fastifyConnectPlugin, { ...options, routes, contextValues });

  const handlers = new Map(procedures.map((handler) => [handler.requestPath, handler]));
  const findHandler: FindHandler = async (path, ...rest) =>
    handlers.get(path) ?? robotApi.findHandler(path, ...rest);

  serveHealthRoutes(app, readiness);
  app.get("/api/info", () => ({ version: VERSION, rtc: context.livekitUrl !== undefined }));
  if (context.livekitUrl) proxyRtc(edge, context.livekitUrl);
  if (context.livekitUrl) serveWhip(edge, context.livekitUrl);
  serveFiles(app, siteOptions.serveDir);
  return app;
}
