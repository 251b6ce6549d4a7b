/** Turns a robot file into calls of the library. */
import { join } from "node:path";
import type { Adapter, AdapterContext } from "../adapters/adapter.ts";
import { BridgeSocket } from "../adapters/socket/service.ts";
import { BUILT_IN } from "../bridge/channels/settings.ts";
import { compileLayout } from "../bridge/layout/compile.ts";
import { commandCamera, ffmpegCamera, type Robot, startBridge, type Worker } from "../index.ts";
import { robotFolder, stateFolder } from "../state-folder.ts";
import { parseAddress, type Scheme } from "./address.ts";
import { graphRulesOf } from "./graph-rules.ts";
import { lockAfterZero } from "./lock.ts";
import { audioOf, passphraseOf } from "./media.ts";
import { motorsOf } from "./motors.ts";
import { poseOfMount } from "./mount.ts";
import { followObstacles, mountOf } from "./obstacles.ts";
import type { RobotFile } from "./schema.ts";
import { bareStreams, jointStatesAddress, streamOpener, streamsTo } from "./streams.ts";

type Adapters = Partial<Record<Scheme, Adapter>>;

export async function startRobot(worker: Worker<RobotFile>): Promise<Robot> {
  const { config: file, placement, drive, log, defer } = worker;
  const { id, pin, api, layout = "auto" } = file;
  const streams = bareStreams(file);
  const socketStreams = streamsTo(file, "socket").map(({ spec }) => spec.name);
  const base = parseAddress(file.drive?.to ?? "").scheme;
  const drives = base === "socket";
  const socket = new BridgeSocket({
    drives,
    mount: mountOf(file),
    streams: socketStreams,
    validMs: drives || streams.length + socketStreams.length > 0 ? drive?.watchdogMs : undefined,
  });
  // The adapters outlive the bridge, which uses them as it closes.
  const life = new AbortController();
  defer(() => life.abort());
  const adapters = await openAdapters(file, { log, signal: life.signal }, defer);
  const at = (address: string | undefined): [Adapter | undefined, string] => {
    const { scheme, target } = parseAddress(address ?? "");
    return [scheme === "socket" ? socket.ports : scheme && adapters[scheme], target];
  };
  const flag = ([adapter, target]: ReturnType<typeof at>) => adapter?.flag?.(target);
  const lockFlag = flag(at(file.drive?.lock));
  const lock =
    lockFlag && base === "ros2" ? lockAfterZero(lockFlag, worker.zeroWritten, worker.signal) : lockFlag;
  const cancels = (file.drive?.cancel ?? []).map(at).map(([adapter, target]) => adapter?.cancel?.(target));

  const open = motorsOf(file);
  const watchdogMs = drive?.watchdogMs ?? 0;
  // ROS's helper sends zero velocity by itself when the supervisor dies.
  if (open && base !== "ros2")
    worker.spareMotors(() => open({ log, signal: new AbortController().signal, watchdogMs, warn() {} }));
  if (drives) worker.onOutput(socket.write);
  worker.streams.spare(() =>
    streamOpener(file, ["lcm"])({ log, signal: life.signal, watchdogMs, warn() {} }),
  );
  worker.streams.onOutput(
    ({ name, values, cause }) => socketStreams.includes(name) && socket.stream(name, values, cause),
  );

  const robot = await startBridge({
    ...placement,
    id,
    pin,
    api,
    layout,
    audio: audioOf(file),
    mediaPassphrase: passphraseOf(file),
    consent: file.consent === "ask" ? socket.consentRequests.consent : undefined,
    indicator: flag(at(file.indicator)),
    drive: drive && {
      ...drive,
      streams: {
        ...drive.streams,
        ...Object.fromEntries(
          streams.map((name) => [name, (values?: number[]) => socket.stream(name, values)]),
        ),
      },
    },
    cancel() {
      for (const cancel of [socket.cancel, ...cancels]) cancel?.();
    },
    lock(latched) {
      socket.latched.set(latched);
      lock?.(latched);
      for (const adapter of Object.values(adapters)) adapter.setLatched?.(latched);
    },
  });
  try {
    const [gamepad, gamepadAddress] = at(file.drive?.local);
    gamepad?.local?.(gamepadAddress, (twist) => robot.drive.local(twist));
    const [odometer, odometryAddress] = at(file.drive?.odometry ?? file.channels?.odom?.from);
    odometer?.odometry?.(odometryAddress, robot.drive.odometry, !file.drive?.odometry);
    const [encoders, jointsAddress] = at(jointStatesAddress(file));
    encoders?.joints?.(jointsAddress, robot.drive.joints);
    for (const adapter of Object.values(adapters)) adapter.navigating?.(robot.drive.navigating);
    followObstacles(robot, file, at, log);
    declareStreams(robot, file, at);
    if (file.help) {
      const [[adapter, service], [, status]] = [at(file.help.service), at(file.help.status)];
      adapter?.help?.(robot.help, { ...file.help, service, status });
    }
    for (const [scheme, adapter] of Object.entries(adapters))
      adapter.inspect?.(robot.inspect, graphRulesOf(file, scheme as Scheme));
    defer(await socket.serve(robot, join(robotFolder(stateFolder(placement.state), id), "bridge.sock")));
    return robot;
  } catch (error) {
    await robot.close();
    throw error;
  }
}

function declareStreams(
  robot: Robot,
  file: RobotFile,
  at: (address: string | undefined) => [Adapter | undefined, string],
): void {
  for (const [name, { from = "", command, mount, fovDegrees, ...rest }] of Object.entries(
    file.cameras ?? {},
  )) {
    const options = {
      ...rest,
      geometry: mount && fovDegrees ? { mount: poseOfMount(mount), fovDegrees } : undefined,
    };
    const [adapter, target] = at(from);
    const encode = options.encode === "farm-pull" ? undefined : options.encode;
    if (command) robot.addCamera(name, commandCamera(command.argv, { ...options, encode, cwd: command.cwd }));
    else if (adapter) adapter.camera?.(robot, name, target, { ...options, encode });
    else robot.addCamera(name, ffmpegCamera(from, options));
  }
  const { requests } = compileLayout(file.layout ?? "auto");
  for (const [name, { from, to, ...settings }] of Object.entries(file.channels ?? {})) {
    const [adapter, target] = at(from ?? to);
    const asked = requests.get(name)?.find(({ settings }) => settings.encoding)?.settings.encoding;
    const encoding = settings.encoding ?? asked ?? BUILT_IN.get(name)?.encoding;
    if (from && !target.includes("*"))
      robot.expectChannel(name, {
        reason: `nothing publishes ${target} yet`,
        requiredScope: settings.requiredScope,
      });
    adapter?.[from ? "rx" : "tx"]?.(robot, name, target, { ...settings, encoding });
  }
}

/** Only those that the file uses are loaded. */
async function openAdapters(
  file: RobotFile,
  context: AdapterContext,
  defer: Worker<RobotFile>["defer"],
): Promise<Adapters> {
  const { cameras = {}, channels = {}, drive, indicator } = file;
  const addresses = [
    file.help?.service,
    ...Object.values(cameras).map(({ from }) => from),
    ...Object.values(channels).map(({ from, to }) => from ?? to),
    ...[
      drive?.to,
      drive?.local,
      drive?.odometry,
      drive?.jointStates,
      drive?.obstacles?.from,
      drive?.lock,
      drive?.cancel,
      indicator,
    ].flat(),
  ];
  const used = new Set(addresses.map((address) => parseAddress(address ?? "").scheme));
  const adapters: Adapters = {};
  defer(async () => void (await Promise.all(Object.values(adapters).map((adapter) => adapter.close()))));
  if (used.has("lcm"))
    adapters.lcm = new (await import("../adapters/lcm/adapter.ts")).LcmAdapter(context, file.lcm);
  if (used.has("ros2"))
    adapters.ros2 = await (await import("../adapters/ros2/adapter.ts")).openRos2Adapter(context, {
      ...file.ros2,
    });
  return adapters;
}
