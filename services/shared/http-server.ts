import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createHttp2Server, type ServerHttp2Session } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import type { Server as TlsServer } from "node:tls";
import { type FastifyInstance, type FastifyServerOptions, fastify } from "fastify";
import { Shares } from "../../util/shares.ts";

/** How an HTTP/2 connection without TLS begins. No HTTP/1 method starts with these two bytes. */
const PREFACE = "PR";
const TLS_HANDSHAKE = 0x16;
const FIRST_BYTE_TIMEOUT_MS = 10_000;
/** Past `shared`, an address may still have `each`, so that one address cannot shut the others out. */
const CONNECTIONS = { shared: 20_000, each: 32, total: 30_000 };
/** For a route that states no limit of its own. Connect and MCP read their own bodies. */
const MAX_BODY_BYTES = 16 << 10;
const MAX_STREAMS_PER_CONNECTION = 20_000;
const PING_MS = 5000;
/** A gRPC client that is not in a call may read its socket only every 5 s. */
const MAX_UNANSWERED_PINGS = 3;

export interface HttpAppOptions extends Pick<FastifyServerOptions, "trustProxy" | "rewriteUrl"> {
  /** Takes the connections that begin with a TLS handshake. It never listens itself. */
  tls?: TlsServer;
}

/** A Fastify app whose one port speaks HTTP/1.1, WebSocket and, for gRPC, HTTP/2. */
export function createHttpApp({ tls, ...options }: HttpAppOptions = {}): FastifyInstance {
  const sockets = new Set<Socket>();
  const app = fastify({
    ...options,
    bodyLimit: MAX_BODY_BYTES,
    // Fastify would load its own two compilers, which are over a hundred modules.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
    serverFactory: (handler) => createDualServer(handler, sockets, tls),
  });
  app.addHook("preClose", async () => {
    for (const socket of sockets) socket.destroy();
  });
  return app;
}

function noSchemas(): never {
  throw new Error("a hub's routes have no Fastify schemas");
}

/** Resolves with the port. `flag` is what the user changes when it is taken. */
export async function listen(
  app: FastifyInstance,
  host: string | undefined,
  port: number,
  flag: string,
): Promise<number> {
  await app.ready();
  await new Promise<void>((resolve, reject) => {
    app.server.once("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EADDRINUSE") return reject(error);
      reject(new Error(`port ${port} is taken: stop what uses it, or choose another with ${flag}`));
    });
    app.server.listen({ host, port }, resolve);
  });
  return (app.server.address() as AddressInfo).port;
}

export async function closeHttpApp(app: FastifyInstance): Promise<void> {
  app.server.close();
  await app.close();
}

function createDualServer(
  handler: RequestListener,
  sockets: Set<Socket>,
  tls: TlsServer | undefined,
): Server {
  const http1 = createServer(
    {
      noDelay: true,
      keepAlive: true,
      // No limit on a request's time, since a streaming call is one request.
      requestTimeout: 0,
      headersTimeout: 30_000,
      // Some clients offer HTTP/2 with every plain request.
      shouldUpgradeCallback: ({ headers }) => headers.upgrade?.toLowerCase() === "websocket",
    },
    handler,
  );
  const settings = { maxConcurrentStreams: MAX_STREAMS_PER_CONNECTION };
  const http2 = createHttp2Server({ settings }, handler as never).on("session", dropWhenSilent);
  const serveHttp1 = http1.listeners("connection")[0] as (socket: Socket) => void;
  const serve = (socket: Socket, isHttp2: boolean): void => {
    if (!isHttp2) return serveHttp1.call(http1, socket.resume());
    // Otherwise a killed client leaves the socket half open, and its calls never abort.
    socket.allowHalfOpen = false;
    http2.emit("connection", socket);
  };
  tls?.on("secureConnection", (socket) => serve(socket, socket.alpnProtocol === "h2"));

  const connections = new Shares(CONNECTIONS.shared, CONNECTIONS.each);
  http1.maxConnections = CONNECTIONS.total;
  http1.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    const release = connections.take({ group: socket.remoteAddress ?? "", caller: "" });
    if (!release) return drop();
    const sniff = (): void => {
      const head: Buffer | null = socket.read(PREFACE.length);
      if (!head) return;
      socket.off("readable", sniff).off("timeout", drop).off("end", drop).setTimeout(0).unshift(head);
      if (tls && head[0] === TLS_HANDSHAKE) tls.emit("connection", socket);
      else serve(socket, head.toString("latin1") === PREFACE);
    };
    sockets.add(socket);
    socket
      .on("close", () => sockets.delete(socket))
      .on("close", release)
      .on("error", drop);
    socket.setTimeout(FIRST_BYTE_TIMEOUT_MS).on("timeout", drop).on("end", drop).on("readable", sniff);
  });
  return http1;
}

/** A peer whose machine has frozen or vanished closes nothing, and its calls would keep sessions with a robot for hours. */
function dropWhenSilent(session: ServerHttp2Session): void {
  let unanswered = 0;
  const timer = setInterval(() => {
    if (session.destroyed || ++unanswered > MAX_UNANSWERED_PINGS) return session.destroy();
    session.ping((error) => {
      if (!error) unanswered = 0;
    });
  }, PING_MS).unref();
  session.on("close", () => clearInterval(timer));
}
