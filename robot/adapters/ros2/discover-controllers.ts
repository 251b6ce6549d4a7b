/** Finds ros2_control's controllers and MoveIt Servo in a running graph, for `reins init`. */
import { pause, within } from "../../../util/async/lifetime.ts";
import { Parameters } from "./inspect/parameters.ts";
import { callService } from "./inspect/services.ts";
import type { Graph, Relay } from "./relay.ts";
import { subscribe } from "./subscribe.ts";

/** How long a kept URDF has to arrive. */
const URDF_MS = 3000;
const LIST_CONTROLLERS = "controller_manager_msgs/srv/ListControllers";

/** The topic on which each takes commands, by the last part of its name. */
const COMMAND_TOPICS = new Map([
  ["commands", "std_msgs/msg/Float64MultiArray"],
  ["joint_trajectory", "trajectory_msgs/msg/JointTrajectory"],
  ["delta_twist_cmds", "geometry_msgs/msg/TwistStamped"],
]);

export interface Controller {
  /** Its topic or action, which is inside its node's name. */
  address: string;
  parameters: Record<string, unknown>;
  /** The controller manager lists it as loaded but not active. It subscribes all the same. */
  inactive: boolean;
  /** The nodes that publish to it. */
  fedBy: string[];
}

export interface Controllers {
  controllers: Controller[];
  /** Empty if the robot publishes none. */
  urdf: string;
}

export const nodeOf = (address: string): string => address.slice(0, address.lastIndexOf("/"));
export const lastPart = (name: string): string => name.slice(name.lastIndexOf("/") + 1);

export async function findControllers(
  relay: Relay,
  { endpoints, services }: Pick<Graph, "endpoints" | "services">,
  actions: string[],
  signal: AbortSignal,
): Promise<Controllers> {
  const topics = Object.entries(endpoints)
    .filter(([name, { subscribers }]) =>
      subscribers.some(({ type }) => type === COMMAND_TOPICS.get(lastPart(name))),
    )
    .map(([name]) => name);
  const addresses = [...topics, ...actions.filter((name) => lastPart(name) === "gripper_cmd")].sort();
  if (addresses.length === 0) return { controllers: [], urdf: "" };

  const [inactive, urdf] = await Promise.all([
    inactiveControllers(relay, services, signal),
    readUrdf(relay, endpoints, signal),
  ]);
  const reader = new Parameters(relay, signal);
  const describe = async (address: string): Promise<Controller> => {
    // One that does not answer is written as a comment, for its joints to be filled in.
    const listed = await reader.list(nodeOf(address)).catch(() => []);
    return {
      address,
      parameters: Object.fromEntries(listed.map(({ name, value }) => [name, value])),
      inactive: inactive.includes(nodeOf(address)),
      fedBy: endpoints[address]?.publishers.map(({ node }) => node) ?? [],
    };
  };
  return { controllers: await Promise.all(addresses.map(describe)), urdf };
}

/** The nodes' full names. A controller is in its manager's namespace. */
async function inactiveControllers(
  relay: Relay,
  services: Graph["services"],
  signal: AbortSignal,
): Promise<string[]> {
  type Listing = { controller: { name: string; state: string }[] };
  const ask = async (service: string): Promise<string[]> => {
    const { controller } = await callService<Listing>(
      relay,
      { service, type: LIST_CONTROLLERS },
      {},
      { signal },
    );
    return controller
      .filter(({ state }) => state !== "active")
      .map(({ name }) => `${nodeOf(nodeOf(service))}/${name}`);
  };
  const managers = Object.keys(services).filter((name) => services[name]?.includes(LIST_CONTROLLERS));
  return (await Promise.all(managers.map((service) => ask(service).catch(() => [])))).flat();
}

async function readUrdf(relay: Relay, endpoints: Graph["endpoints"], signal: AbortSignal): Promise<string> {
  const topic = Object.keys(endpoints).find(
    (name) => lastPart(name) === "robot_description" && endpoints[name]?.publishers.length,
  );
  if (!topic) return "";
  const life = within(signal);
  let urdf = "";
  const reader = ({ decode }: { decode<T>(data: Buffer): T }) => ({
    depth: 1,
    take(data: Buffer): void {
      urdf = decode<{ data: string }>(data).data;
      life.abort();
    },
  });
  subscribe(relay, { topic, reader }, life.signal);
  await pause(URDF_MS, life.signal);
  life.abort();
  return urdf;
}
