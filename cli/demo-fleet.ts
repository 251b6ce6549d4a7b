/** `reins demo --robots N`: a hub in a child process, and every simulated robot in this one. */
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { hubSecrets } from "../protocol/access/secrets.ts";
import { Tokens } from "../protocol/access/tokens.ts";
import { Role } from "../protocol/gen/reins/v1/permit_pb.ts";
import { SessionSchema } from "../protocol/gen/reins/v1/session_pb.ts";
import { robotIdProblem } from "../protocol/rpc/headers.ts";
import type { HubTarget } from "../robot/bridge/link/hub.ts";
import { startOwnHub } from "../robot/bridge/link/own-hub.ts";
import type { Robot } from "../robot/index.ts";
import { record } from "../robot/record/record.ts";
import { startFleet } from "../robot/sim/fleet/fleet.ts";
import type { SimulatorConfig } from "../robot/sim/simulator.ts";
import { addKey, authFilePath, hashKey, readKeys } from "../services/shared/access/auth-file.ts";
import { readText, writeText } from "../util/files.ts";
import { createLog } from "../util/log.ts";
import { unblockStandardStreams } from "../util/standard-streams.ts";
import { openBrowser } from "./daemon.ts";
import { hubsOf, type RobotFlags } from "./flags.ts";
import { browserUrl, printReady, stopRequested } from "./output.ts";

/** The fleet's state folder, inside the default one. */
export const FLEET_FOLDER = "demo-fleet";
const KEY_NAME = "demo";
const RECORDED = ["odom", "velocity"];
/** For each robot, so that a hundred of them fit any disk. */
const SMALL_BOX = { maxMb: 4, incidentsMb: 2 };

/** Runs until Ctrl-C. The robots' ids are `config.id` and a number. */
export async function runDemoFleet(flags: RobotFlags, count: number, config: SimulatorConfig): Promise<void> {
  const { state, wait } = flags;
  const digits = String(count).length;
  const ids = Array.from(
    { length: count },
    (_, at) => `${config.id}-${String(at + 1).padStart(digits, "0")}`,
  );
  const problem = robotIdProblem(ids[0] as string);
  if (problem) throw new Error(problem);
  const { serve, remote } = hubsOf(flags);
  unblockStandardStreams();
  const log = createLog("fleet");
  const stop = stopRequested();

  await using stack = new AsyncDisposableStack();
  const key = serve && operatorKey(state);
  const ownHub = serve && (await startOwnHub({ ...serve, robot: ids[0] as string, state }, log));
  stack.defer(() => ownHub?.close());
  const hubsFor = async (robot: string): Promise<HubTarget[]> => {
    if (!ownHub) return remote;
    const session = create(SessionSchema, {
      id: `own-${robot}`,
      name: robot,
      role: Role.ROBOT,
      robots: [robot],
    });
    const token = await new Tokens(hubSecrets(state).token).signSession(session);
    return [{ url: ownHub.url, authority: ownHub.authority, key: token }, ...remote];
  };
  // Encoding every camera all the time is too much for one process, unless it is asked for.
  const recording = flags.record
    ? { folder: flags.record, channels: [...RECORDED, "color_image"] }
    : { folder: join(state, "black-box"), channels: RECORDED, ...SMALL_BOX };
  const members = await Promise.all(
    ids.map(async (id) => ({
      config: { ...config, id },
      placement: { state, wait, hubs: await hubsFor(id), log: log.child({ robot: id }) },
      record: (robot: Robot) =>
        record(robot, { ...recording, folder: join(recording.folder, id), log: log.child({ robot: id }) }),
    })),
  );
  const fleet = stack.use(await startFleet(members));
  const url = ownHub?.url ?? remote[0]?.url ?? "";
  printReady(flags, { url, key }, ownHub?.addresses);
  if (ownHub && flags.open && !flags.json) void openBrowser(browserUrl(flags, url), log);
  await Promise.race([stop, fleet.failed]);
}

/** A PIN reaches one robot, so the fleet needs a key. It is kept beside the auth file, to be printed at every start. */
function operatorKey(state: string): string | undefined {
  const [authFile, keyFile] = [authFilePath(state), join(state, `${KEY_NAME}.key`)];
  const entry = readKeys(authFile).find(({ name }) => name === KEY_NAME);
  if (entry) {
    const kept = readText(keyFile)?.trim() ?? "";
    return hashKey(kept) === entry.sha256 ? kept : undefined;
  }
  const key = addKey(authFile, { name: KEY_NAME, role: "admin" });
  writeText(keyFile, `${key}\n`);
  return key;
}
