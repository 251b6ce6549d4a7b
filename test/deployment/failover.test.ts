import { beforeAll, expect, test } from "@jest/globals";
import { output } from "../support/process.ts";
import { REPLICATED, startFailover } from "./failover.ts";

let hub;

beforeAll(async () => {
  hub = await startFailover();
  await Promise.all(REPLICATED.map(hub.double));
}, 240_000);

test("gRPC passes through Caddy", async () => {
  const flags = ["-insecure", "-authority", "hub.internal", `${hub.deployment.address}:443`];
  expect(await output(["grpcurl", ...flags, "grpc.health.v1.Health/Check"])).toContain("SERVING");
});

// How soon is the benchmark's matter. The page never signs in again.
test.each([...REPLICATED, "valkey"])(
  "when %s is killed, video, channels and driving come back, with one driver and no motion of its own",
  async (name) => {
    const { violations, stopped } = await hub.kill(name, 1500);
    expect(violations).toEqual([]);
    // The lease lives in these two, which shows that the replica in use was the one killed.
    if (name === "router" || name === "teleop") expect(stopped).toBe(true);
  },
  200_000,
);
