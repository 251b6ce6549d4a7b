import { hostname } from "node:os";
import { Code, ConnectError, type ConnectRouter } from "@connectrpc/connect";
import { fastifyConnectPlugin } from "@connectrpc/connect-fastify";
import getPort from "get-port";
import { discardDamagedSecrets, hubSecrets } from "../protocol/access/secrets.ts";
import { Tokens } from "../protocol/access/tokens.ts";
import type { HubAddresses, ServeOptions } from "../robot/bridge/link/own-hub.ts";
import { robotFolder } from "../robot/state-folder.ts";
import { Bans } from "../services/shared/access/bans.ts";
import { Keyring } from "../services/shared/access/keyring.ts";
import { StoredKeys } from "../services/shared/access/stored-keys.ts";
import { copyAuditTo } from "../services/shared/audit-journal.ts";
import { internalOnly } from "../services/shared/caller.ts";
import { Directory } from "../services/shared/directory.ts";
import { KnownRobots } from "../services/shared/fleet/known-robots.ts";
import { PendingStops } from "../services/shared/fleet/pending-stops.ts";
import { type Readiness, serveHealthRoutes } from "../services/shared/health.ts";
import { helpSettings } from "../services/shared/help-settings.ts";
import { closeHttpApp, createHttpApp, listen } from "../services/shared/http-server.ts";
import { localTransport } from "../services/shared/local-transport.ts";
import { mapTilesOf } from "../services/shared/map-tiles.ts";
import { Metrics } from "../services/shared/metrics.ts";
import { Peers } from "../services/shared/peers.ts";
import { serverOptions } from "../services/shared/serve.ts";
import type { Service, ServiceContext } from "../services/shared/service.ts";
import { SERVICE_NAMES, SERVICES, type ServiceName } from "../services/shared/service-names.ts";
import { localStore } from "../services/shared/store/local-store.ts";
import { pause, within } from "../util/async/lifetime.ts";
import { openAudit } from "../util/audit-log.ts";
import { createLog } from "../util/log.ts";
import {
  boundHost,
  hubAddresses,
  inUrl,
  localUrl,
  recordListening,
  requiredNames,
  urlForRobots,
} from "./addresses.ts";
import { startLiveKit } from "./livekit/server.ts";
import { DEFAULT_PORT, DEFAULT_PRIVATE_PORT } from "./ports.ts";
import { openValkey } from "./valkey.ts";

/** Twice what the other replicas take to notice, which leaves the last calls sent here a second to finish. */
const DRAIN_MS = 2000;

/** Loaded on demand, so that a container holds only its own service. */
const LOADERS: { [Name in ServiceName]: () => Promise<Service<Name>> } = {
  router: async () => (await import("../services/router/service.ts")).routerService,
  "session-auth": async () => (await import("../services/session-auth/service.ts")).authService,
  signalling: async () => (await import("../services/signalling/service.ts")).signallingService,
  teleop: async () => (await import("../services/teleop/service.ts")).teleopService,
  "encoder-farm": async () => (await import("../services/encoder-farm/service.ts")).encoderService,
};

export interface HubOptions extends ServeOptions {
  state: string;
  /** One service; all five when left out. */
  service?: ServiceName;
  /** The robot whose own hub this is. Such a hub starts even with a damaged auth file, since the PIN still signs in. */
  ownRobot?: string;
  /** The public port to take although `port` is 0. */
  keepPort?: number;
  /** Valkey's URL. With it, services find each other there and serve each other on the private port. */
  valkey?: string;
  /** The name or address under which other services reach this one. */
  advertise?: string;
  /** The private address of a LiveKit that is run elsewhere. */
  livekit?: string;
}

export interface RunningHub {
  /** The public address, or the private one of a process without the router. */
  url: string;
  addresses: HubAddresses;
  /** The PEM certificate of its own authority. */
  authority?: string;
  tokens: Tokens;
  directory: Directory;
  /** For a replica: says that it is leaving, and gives the others time to stop sending it calls. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Wires services into one process. The three ways to run differ only in the options. */
export async function startHub(options: HubOptions): Promise<RunningHub> {
  const { state, service, ownRobot, host, port = DEFAULT_PORT, rtc = true } = options;
  if (service && !options.valkey)
    throw new Error(`a lone ${service} finds the other services through Valkey: give --valkey URL`);
  if (service && rtc && !options.livekit)
    throw new Error(`a lone ${service} starts no LiveKit: give --livekit URL, or --no-rtc`);
  const names = service ? [service] : SERVICE_NAMES;
  const log = createLog(service ?? "hub");
  if (!options.valkey && !options.livekit && discardDamagedSecrets(state))
    log.error(`secrets.json in ${state} was damaged: new secrets are made, and everyone signs in again`);
  const help = helpSettings(options.helpRules, names.includes("signalling") ? process.env : {});
  const mapTiles = names.includes("router") ? mapTilesOf(options.mapTiles, options.mapAttribution) : {};
  const secrets = hubSecrets(state);
  const life = new AbortController();
  const { signal } = life;
  const shutDown = (): void => life.abort(new ConnectError("the hub is shutting down", Code.Unavailable));
  await using stack = new AsyncDisposableStack();
  stack.defer(shutDown);

  const loading = Promise.all(names.map((name) => LOADERS[name]()));
  let livekitUrl = rtc ? options.livekit : undefined;
  if (rtc && !livekitUrl) {
    const livekit = await startLiveKit({ secrets, host, freePorts: port === 0, log });
    stack.defer(() => livekit.close());
    livekitUrl = livekit.url;
  }

  const { valkey } = options;
  const sharedStore = valkey ? await openValkey(valkey, secrets, log, signal) : undefined;
  const store = sharedStore ?? localStore(state, log, signal);
  const privatePort = options.privatePort || (port === 0 ? await getPort() : DEFAULT_PRIVATE_PORT);
  const address = `http://${inUrl(options.advertise ?? boundHost(options) ?? hostname())}:${privatePort}`;
  const directory = new Directory(store, address, signal);
  const serving = within(signal);
  const metrics = new Metrics();
  const tokens = new Tokens(secrets.token);
  const peers = new Peers(directory, secrets.internal, signal);
  const stored = sharedStore && new StoredKeys(sharedStore, signal);
  const keyring = new Keyring(state, log, signal, { startAnyway: ownRobot !== undefined, stored });
  const copyAudit = sharedStore && copyAuditTo(sharedStore, signal);
  const audit = openAudit(state, service ? `${service}-${hostname()}` : "hub", log, signal, copyAudit);
  stack.defer(async () => void (await audit.flush()));
  const farm = { cameras: options.farmCameras, pull: options.farmPull };
  const shared = {
    farm,
    help,
    mapTiles,
    log,
    audit,
    metrics,
    signal,
    stateDir: state,
    store,
    sharedStore,
    ownRobot: ownRobot === undefined ? undefined : { id: ownRobot, folder: robotFolder(state, ownRobot) },
    urlForRobots: () => urlForRobots(state) ?? options.publicUrl?.[0],
    directory,
    knownRobots: new KnownRobots(store, signal),
    pendingStops: new PendingStops(store, signal),
    peers,
    secrets,
    tokens,
    keyring,
    bans: new Bans(store, signal),
    livekitUrl,
  };
  const contextOf = (name: ServiceName): ServiceContext => ({ ...shared, name });

  const services = (await loading).map((make, index) => make(contextOf(names[index] as ServiceName)));
  const routes = (router: ConnectRouter): void => {
    for (const [index, name] of names.entries()) router.service(SERVICES[name], services[index] as never);
  };
  const internal = serverOptions(shared, "private", internalOnly(secrets.internal));
  peers.setLocal(localTransport(shared, new Map(names.map((name, index) => [name, services[index]]))));

  const readiness: Readiness = async () => {
    if (serving.signal.aborted) return "draining";
    if (!(await directory.refresh())) return "Valkey cannot be reached";
    const missing = names.includes("router") ? directory.missing(SERVICE_NAMES) : [];
    return missing.length > 0 ? `not running: ${missing.join(", ")}` : undefined;
  };

  let reach: Pick<RunningHub, "url" | "addresses" | "authority"> = { url: address, addresses: { urls: [] } };
  if (valkey || options.privatePort) {
    const app = stack.adopt(createHttpApp(), closeHttpApp);
    app.register(fastifyConnectPlugin, { ...internal, routes });
    serveHealthRoutes(app, readiness);
    metrics.serve(app, directory);
    await listen(app, host, privatePort, "--private-port");
  }
  directory.announce(names, serving.signal);
  if (names.includes("router")) {
    const { createEdge } = await import("../services/router/edge/edge.ts");
    const { startTls } = await import("../services/router/edge/tls.ts");
    const { openAuthority } = await import("../services/shared/tls/authority.ts");
    const own = services[names.indexOf("router")] as never;
    const authority = options.plainHttp ? undefined : await openAuthority(state, requiredNames(options), log);
    const tls = await startTls(options, authority, contextOf("router"));
    const app = stack.adopt(createEdge(contextOf("router"), own, options, tls, readiness), closeHttpApp);
    const publicPort = await listen(app, host, options.keepPort ?? port, "--port");
    const addresses = hubAddresses(options, publicPort, tls?.offered);
    reach = { url: localUrl(options, publicPort), addresses, authority: authority?.certificate };
    recordListening(state, options, publicPort, log);
  }

  stack.defer(shutDown);
  if (names.includes("signalling")) stack.defer(() => shared.knownRobots.close());
  const parts = stack.move();
  const drain = async (): Promise<void> => {
    serving.abort();
    if (valkey) await pause(DRAIN_MS, signal);
  };
  return { ...reach, tokens, directory, drain, close: () => parts.disposeAsync() };
}
