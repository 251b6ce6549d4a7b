import type { FastifyInstance } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { onAbort } from "../../util/async/lifetime.ts";
import type { Directory } from "./directory.ts";

/** What one hub process counts, for Prometheus. */
export class Metrics {
  readonly #registry = new Registry();

  readonly calls = new Counter({
    name: "reins_calls_total",
    help: "Calls that have ended, by the port that served them",
    labelNames: ["port", "method", "code"],
    registers: [this.#registry],
  });

  readonly openCalls = new Gauge({
    name: "reins_open_calls",
    help: "Calls that are open now",
    labelNames: ["port", "method"],
    registers: [this.#registry],
  });

  /** Bytes through the public port, by robot. Plain numbers, since every frame adds to them. */
  readonly #bytes = new Map<string, { calls: number; traffic: Traffic }>();

  /** For a call that lasts until the signal aborts. A robot's counts go with the last call about it. */
  trafficOf(robot: string, side: Side, signal: AbortSignal): Bytes {
    const entry = this.#bytes.get(robot) ?? {
      calls: 0,
      traffic: { robot: { in: 0, out: 0 }, viewers: { in: 0, out: 0 } },
    };
    this.#bytes.set(robot, entry);
    entry.calls++;
    onAbort(signal, () => void (--entry.calls === 0 && this.#bytes.delete(robot)));
    return entry.traffic[side];
  }

  serve(app: FastifyInstance, directory: Directory): void {
    const registers = [this.#registry];
    const bytes = new Counter({
      name: "reins_robot_bytes_total",
      help: "Bytes of calls about a robot, into and out of the router. WebRTC is in LiveKit's own metrics",
      labelNames: ["robot", "side", "direction"],
      registers,
      collect: () => {
        bytes.reset();
        for (const [robot, { traffic }] of this.#bytes) {
          for (const [side, counts] of Object.entries(traffic)) {
            bytes.inc({ robot, side, direction: "in" }, counts.in);
            bytes.inc({ robot, side, direction: "out" }, counts.out);
          }
        }
      },
    });
    const online: Gauge = new Gauge({
      name: "reins_robots_online",
      help: "Robots online on the whole hub",
      registers,
      collect: () => online.set(directory.robots("signalling").length),
    });
    collectDefaultMetrics({ register: this.#registry });
    app.get("/metrics", async (_request, reply) =>
      reply.type(this.#registry.contentType).send(await this.#registry.metrics()),
    );
  }
}

export interface Bytes {
  in: number;
  out: number;
}

type Side = "robot" | "viewers";
type Traffic = Record<Side, Bytes>;
