/** The process of a robot's own hub. Its parent gives the order and gets a key for that one robot. */
import "../util/native-base64.ts";
import { create } from "@bufbuild/protobuf";
import { Role } from "../protocol/gen/reins/v1/permit_pb.ts";
import { SessionSchema } from "../protocol/gen/reins/v1/session_pb.ts";
import type { OwnHubOptions, OwnHubReport } from "../robot/bridge/link/own-hub.ts";
import { flushStandardStreams, unblockStandardStreams } from "../util/standard-streams.ts";
import { startHub } from "./hub.ts";

unblockStandardStreams();
const order: OwnHubOptions = JSON.parse(process.argv[2] as string);
const report = (message: OwnHubReport): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, resolve));

const stopped = new Promise((resolve) => {
  process.once("SIGTERM", resolve).once("disconnect", resolve);
  if (!process.connected) resolve(undefined);
});
// Ctrl-C reaches the whole process group. The parent stops the robot first, then this process.
process.on("SIGINT", () => {});

try {
  const hub = await startHub({ ...order, ownRobot: order.robot });
  const { robot } = order;
  const session = create(SessionSchema, {
    id: `own-${robot}`,
    name: robot,
    role: Role.ROBOT,
    robots: [robot],
  });
  const { url, addresses } = hub;
  const authority = url.startsWith("https:") ? hub.authority : undefined;
  await report({ url, authority, addresses, key: await hub.tokens.signSession(session) });
  await stopped;
  await hub.close();
} catch (error) {
  await report({ error: (error as Error).message });
  process.exitCode = 1;
}
await flushStandardStreams();
process.exit();
