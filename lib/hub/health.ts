import { Code, ConnectError, type ConnectRouter } from "@connectrpc/connect";
import type { FastifyInstance } from "fastify";
import { every } from "../async/lifetime.ts";
import { Health, HealthCheckResponse_ServingStatus as Status } from "../gen/grpc/health/v1/health_pb.ts";
import { announce } from "../rpc/line.ts";
import { SERVICES } from "./service.ts";

/** Resolves with what keeps a process from serving, or undefined when it is ready. */
export type Readiness = () => Promise<string | undefined>;

const WATCH_MS = 2000;

/** /healthz says that the process lives, and /readyz that it can serve. */
export function serveHealthRoutes(app: FastifyInstance, readiness: Readiness): void {
  app.get("/healthz", () => "ok\n");
  app.get("/readyz", async (_request, reply) => {
    const problem = await readiness();
    return reply.code(problem ? 503 : 200).send(`${problem ?? "ok"}\n`);
  });
}

export function serveGrpcHealth(router: ConnectRouter, readiness: Readiness): void {
  const known = new Set(["", ...Object.values(SERVICES).map((service) => service.typeName)]);
  const statusOf = async (service: string): Promise<Status> => {
    if (!known.has(service)) return Status.SERVICE_UNKNOWN;
    return (await readiness()) ? Status.NOT_SERVING : Status.SERVING;
  };
  router.service(Health, {
    check: async ({ service }) => {
      if (!known.has(service)) throw new ConnectError("the hub has no such service", Code.NotFound);
      return { status: await statusOf(service) };
    },
    watch: ({ service }, call) =>
      announce(call.signal, (line) => {
        let last: Status | undefined;
        const report = async (): Promise<void> => {
          const status = await statusOf(service);
          if (status !== last) line.send({ status });
          last = status;
        };
        void report();
        every(WATCH_MS, line.signal, report);
      }),
  });
}
