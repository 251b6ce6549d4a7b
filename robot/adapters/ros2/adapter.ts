import { within } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import type { Adapter, AdapterContext, ChannelSettings } from "../adapter.ts";
import { obstacleReader } from "../messages/obstacles.ts";
import { serveHelp } from "./help.ts";
import { Incoming } from "./incoming.ts";
import { inspectRos2 } from "./inspect/inspect.ts";
import { MotionActions } from "./motion-actions.ts";
import { fullType, resolveName } from "./names.ts";
import type { Ros2Options } from "./options.ts";
import { Outgoing } from "./outgoing.ts";
import { Relay } from "./relay.ts";
import { flagWriter, followJoints, followObstacles, followOdometry, followPad } from "./signals.ts";
import { Tf } from "./tf.ts";

/** Joins the ROS 2 graph of the environment. It rejects, saying what to do, if ROS cannot be loaded. */
export async function openRos2Adapter(context: AdapterContext, options: Ros2Options = {}): Promise<Adapter> {
  const life = within(context.signal);
  const { signal } = life;
  const startRelay = (): Relay => new Relay({ log: context.log, signal }, options);
  const data = startRelay();
  await data.started.catch((error) => {
    life.abort();
    throw error;
  });
  // Commands, the gamepad and the lock have a helper of their own, so that none waits behind a picture.
  let started: Relay | undefined;
  const control = (): Relay => (started ??= startRelay());
  const actions = new MotionActions(control, signal);
  const tf = new Tf(data, options.mapFrame);
  const incoming = new Incoming(data, tf, signal);
  let inspected: Promise<void> | undefined;
  const named = (address: string): string => resolveName(address, options);
  const typed = (settings: ChannelSettings): ChannelSettings => ({
    ...settings,
    type: settings.type && fullType(settings.type),
  });

  return {
    camera: (robot, name, address, camera) => incoming.camera(robot, name, named(address), camera),
    rx(robot, name, address, settings) {
      if (address.includes("*")) incoming.pattern(robot, named(address), typed(settings));
      else incoming.channel(robot, name, named(address), typed(settings));
    },
    tx: (robot, name, address, settings) =>
      new Outgoing(
        { relay: control(), data, frames: tf.frames, actions },
        named(address),
        typed(settings),
        signal,
      ).declare(robot, name),
    local: (address, listener) => followPad(control(), named(address), listener, signal),
    odometry: (address, listener, optional) =>
      followOdometry(data, { topic: named(address), optional }, listener, signal),
    obstacles(address, source) {
      tf.use(named(address), signal);
      followObstacles(data, named(address), (type) => obstacleReader(type, tf.frames, source), signal);
    },
    joints: (address, listener) => followJoints(control(), named(address), listener, signal),
    navigating: (listener) =>
      follow(actions.navigating, signal, (active) => active !== undefined && listener(active)),
    setLatched: (latched) => actions.setLatched(latched),
    cancel(address) {
      actions.add(named(address));
      return actions.cancel;
    },
    flag: (address) => flagWriter(control(), named(address), signal),
    help: (help, { service, status, ...settings }) =>
      serveHelp(
        data,
        help,
        { ...settings, service: named(service), status: status && named(status) },
        signal,
      ),
    inspect(inspect, rules) {
      inspected = inspectRos2(inspect, rules, { log: context.log, signal }, options);
    },
    async close() {
      await actions.settled();
      life.abort();
      await Promise.all([data.ended, started?.ended, inspected]);
    },
  };
}
