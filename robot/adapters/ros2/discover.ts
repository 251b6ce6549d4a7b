import { pause, within } from "../../../util/async/lifetime.ts";
import { createLog } from "../../../util/log.ts";
import { pictureReader } from "../messages/pictures.ts";
import { standardEncoding } from "../messages/standard.ts";
import { chooseCameras } from "./discover-cameras.ts";
import { type Controllers, findControllers } from "./discover-controllers.ts";
import { discoverFootprint, type FoundFootprint, guardLines } from "./discover-footprint.ts";
import { navigationEntries } from "./discover-navigation.ts";
import { streamLines } from "./discover-streams.ts";
import { isHidden } from "./names.ts";
import { actionsIn, isNav2Motion, outermostFirst } from "./nav2.ts";
import type { Ros2Options } from "./options.ts";
import { type Graph, Relay } from "./relay.ts";
import { subscribe } from "./subscribe.ts";

/** Fast DDS repeats what a newcomer has missed only every three seconds, so a quiet graph means nothing before. */
const LISTEN_MS = 3500;
/** After that, discovery is taken as done when the graph has not changed for one such wait. */
const QUIET_MS = 1500;
const MAX_WAITS = 6;
const TWIST = /^geometry_msgs\/msg\/Twist(Stamped)?$/;
/** How long a camera has to give its first picture. */
const PICTURE_MS = 2500;
/** Nodes that read topics only to show or keep them. */
const OBSERVER = /^(reins_|_ros2cli|rosbag2_|foxglove_bridge|rosbridge|rviz|rqt_|plotjuggler)/;

/** Looks at the running robot, and writes a robot file for it, all but the id. */
export async function discoverRos2(options: Ros2Options = {}): Promise<string> {
  const life = new AbortController();
  const relay = new Relay({ log: createLog("ros2"), signal: life.signal }, options);
  try {
    await relay.started;
    await pause(LISTEN_MS, life.signal);
    let graph: Graph | undefined;
    for (let waits = 0; waits < MAX_WAITS && graph !== relay.graph.get(); waits++) {
      graph = relay.graph.get();
      await pause(QUIET_MS, life.signal);
    }
    const inside = `/${(options.namespace ?? "").replace(/^\/|\/$/g, "")}/`.replace("//", "/");
    const topics = Object.keys(relay.graph.get()?.topics ?? {}).filter((topic) => topic.startsWith(inside));
    await relay.ask("watch", { topics });
    const { services = {}, endpoints = {} } = relay.graph.get() ?? {};
    const actions = actionsIn(services).filter((name) => name.startsWith(inside));
    const [pictures, footprint, controllers] = await Promise.all([
      picturesHeard(relay, endpoints, life.signal),
      discoverFootprint(relay, inside, life.signal),
      findControllers(relay, { endpoints, services }, actions, life.signal),
    ]);
    return robotFileFor(endpoints, actions, pictures, footprint, controllers);
  } finally {
    life.abort();
    await relay.ended;
  }
}

/** The raw and JPEG image topics that deliver. A JPEG topic is there even for an image that its plugin cannot encode. */
async function picturesHeard(
  relay: Relay,
  endpoints: Graph["endpoints"],
  signal: AbortSignal,
): Promise<Set<string>> {
  const heard = new Set<string>();
  const topics = Object.keys(endpoints)
    .filter((topic) => !/depth/i.test(topic) && endpoints[`${topic}/compressed`])
    .flatMap((topic) => [topic, `${topic}/compressed`]);
  const listen = async (topic: string): Promise<void> => {
    const life = within(signal);
    const take = (): void => {
      heard.add(topic);
      life.abort();
    };
    subscribe(relay, { topic, reader: () => ({ depth: 1, take }) }, life.signal);
    await pause(PICTURE_MS, life.signal);
    life.abort();
  };
  await Promise.all(topics.map(listen));
  return heard;
}

/** Nav2's behavior server reads `cmd_vel_teleop`, and passes it on only during an AssistedTeleop goal. */
function assistedTeleopNodes(endpoints: Graph["endpoints"]): string[] {
  const servers = Object.entries(endpoints).filter(([name]) => name.includes("/assisted_teleop/_action/"));
  return ["behavior_server", ...servers.flatMap(([, { publishers }]) => publishers.map(({ node }) => node))];
}

/** The part of their names that all the topics share, such as "/robot1". */
function sharedNamespace(topics: Topic[]): string {
  const [first = [], ...others] = topics.map(({ name }) => name.split("/").slice(0, -1));
  const differs = first.findIndex((part, index) => others.some((other) => other[index] !== part));
  return first.slice(0, differs < 0 ? undefined : differs).join("/");
}

interface Topic {
  name: string;
  type: string;
}

/** What is plain is switched on. What is a guess, or could move the robot unasked, is a comment. */
export function robotFileFor(
  endpoints: Graph["endpoints"],
  allActions: string[],
  pictures: ReadonlySet<string> = new Set(),
  footprint?: FoundFootprint,
  found: Controllers = { controllers: [], urdf: "" },
): string {
  // What a stream writes is neither a channel nor the base.
  const isStream = (name: string): boolean => found.controllers.some(({ address }) => address === name);
  const actions = allActions.filter((name) => !isStream(name));
  const listed = (side: "publishers" | "subscribers", ignored: string[] = []): Topic[] =>
    Object.entries(endpoints)
      .flatMap(([name, ends]) =>
        ends[side]
          .filter(
            ({ node }) =>
              !(side === "subscribers" ? OBSERVER : /^reins_/).test(node) && !ignored.includes(node),
          )
          .slice(0, 1)
          .map(({ type }) => ({ name, type })),
      )
      .filter(
        ({ name }) => !isHidden(name) && !isStream(name) && !/\/(rosout|clock|tf|tf_static)$/.test(name),
      )
      .sort((a, b) => a.name.length - b.name.length || a.name.localeCompare(b.name));
  const [published, heard] = [listed("publishers"), listed("subscribers")];
  if (published.length + heard.length + actions.length + found.controllers.length === 0) {
    throw new Error(
      "ROS 2 shows no topics. Is the robot running, with this shell's ROS_DOMAIN_ID and RMW_IMPLEMENTATION?",
    );
  }
  const ending = (topics: Topic[], end: RegExp): Topic | undefined =>
    topics.find(({ name }) => end.test(name));
  const taken = new Set(["odom", "global_costmap", "color_image", "tele_cmd_vel", "goal", "cancel_goal"]);
  const keyOf = (name: string): string => {
    let key = name.slice(1).replaceAll("/", "_");
    while (
      taken.has(key) ||
      /^(true|false|null|map|map3d|street_map|teleop|arm|video|chat|stats|plot|api|buttons|channels)$/i.test(
        key,
      )
    )
      key += "_topic";
    taken.add(key);
    return key;
  };

  const images = published.filter(({ type }) => pictureReader(type));
  const robotTopics = [...published, ...heard].filter(
    ({ name, type }) => TWIST.test(type) || /\/(odom|scan)$/.test(name),
  );
  const shared = sharedNamespace(robotTopics);
  const namespace = images.every(({ name }) => name.startsWith(`${shared}/`)) ? shared : "";
  const cameras = chooseCameras(
    images.map(({ name }) => name),
    pictures,
    namespace,
  ).map(({ topic, name, on }) => `${on ? "" : "# "}${keyOf(`/${name}`)}: { from: "ros2:${topic}" }`);

  const as = (encoding: string): Topic[] =>
    published.filter(({ type }) => standardEncoding(type) === encoding);
  const odometry = published.filter(({ type }) => type === "nav_msgs/msg/Odometry");
  const chosen = new Map([
    [ending(odometry, /filtered$/) ?? odometry[0] ?? as("pose.json.v1")[0], "odom"],
    [ending(as("costmap.zlib.v1"), /\/map$/) ?? as("costmap.zlib.v1")[0], "global_costmap"],
    ...["path.json.v1", "scan.f32.v1", "voxels.zlib.v1", "stats.json.v1", "gps.json.v1"].map(
      (encoding) => [as(encoding)[0], undefined] as const,
    ),
  ]);
  const navigation = navigationEntries(endpoints, { published, heard, actions }, keyOf);
  const channels = published
    .filter((topic) => !images.includes(topic) && !navigation.has(topic.name))
    .sort((a, b) => Number(chosen.has(b)) - Number(chosen.has(a)))
    .map((topic) => {
      const entry = `${chosen.get(topic) ?? keyOf(topic.name)}: { from: "ros2:${topic.name}"`;
      return chosen.has(topic)
        ? `${entry}, encoding: ${standardEncoding(topic.type)} }`
        : `# ${entry} } # ${topic.type}`;
    });

  const navigate = actions.find((name) => name.endsWith("/navigate_to_pose"));
  const goal = navigate ?? ending(heard, /\/goal_pose$/)?.name;
  if (goal)
    channels.push(
      "# A place picked on the map sends the robot there.",
      `goal: { to: "ros2:${goal}", encoding: point.json.v1, publish: shared, moves: true }`,
    );
  if (navigate)
    channels.push(
      `cancel_goal: { to: "ros2:${navigate}/_action/cancel_goal", encoding: bool.json.v1, publish: shared }`,
    );
  channels.push(...navigation.values());
  for (const action of actions.filter((name) => name !== navigate && !navigation.has(name))) {
    channels.push(`# ${keyOf(action)}: { to: "ros2:${action}", publish: shared, moves: true } # an action`);
  }

  const inputs = listed("subscribers", assistedTeleopNodes(endpoints)).filter(({ type }) => TWIST.test(type));
  const assisted = heard.filter(
    ({ name, type }) => TWIST.test(type) && !inputs.some((input) => input.name === name),
  );
  // An input that something on the robot already feeds is the output of a mux or a smoother.
  const free = inputs.filter(({ name }) => !published.some((topic) => topic.name === name));
  const base =
    ending(free, /\/cmd_vel$/) ??
    ending(free, /cmd_vel.*(teleop|key|web|remote)|\/(teleop|key|web)_vel$/) ??
    ending(inputs, /\/cmd_vel$/) ??
    ending(inputs, /\/cmd_vel_(un)?stamped$/);
  const gamepad = ending(
    published.filter(({ type }) => TWIST.test(type)),
    /joy/,
  );
  const lock = ending(
    heard.filter(({ type }) => type === "std_msgs/msg/Bool"),
    /e_?stop|lock/,
  );
  const moving = outermostFirst(actions.filter(isNav2Motion)).flat();
  const cancel =
    moving.length > 0
      ? [
          "cancel: # every stop cancels their goals. Add any action of your own that moves the robot.",
          ...moving.map((action) => `  - "ros2:${action}"`),
        ]
      : [];
  const [scan, cloud] = [
    ending(as("scan.f32.v1"), /filtered$/) ?? as("scan.f32.v1")[0],
    as("voxels.zlib.v1")[0],
  ];
  const sensor = scan ?? cloud;
  const drive = [
    ...inputs.map(({ name, type }) => `${name === base?.name ? "" : "# "}to: "ros2:${name}" # ${type}`),
    ...assisted.map(
      ({ name }) => `# Not ${name}: only Nav2's AssistedTeleop reads it, and only during a goal.`,
    ),
    ...(base ? ["max_linear: 0.3 # m/s: slow, for a first drive", "max_angular: 0.8 # rad/s"] : []),
    ...(base ? guardLines(sensor && { name: sensor.name, isScan: sensor === scan }, footprint) : []),
    ...cancel.map((line) => (base ? line : `# ${line}`)),
    ...(gamepad
      ? [
          `# local: "ros2:${gamepad.name}" # a gamepad that beats any remote driver; only Reins should read it`,
        ]
      : []),
    ...(lock ? [`# lock: "ros2:${lock.name}" # true while the emergency stop is latched`] : []),
    ...streamLines(found, ending(as("joints.json.v1"), /\/joint_states$/)?.name),
  ];
  return [
    section(
      "cameras",
      cameras,
      "No topic carries images. A device, such as /dev/video0, can be a camera too.",
    ),
    section("channels", channels, "No other topics were found."),
    section("drive", drive, "Nothing subscribes to Twist or TwistStamped, so the robot cannot be driven."),
  ].join("\n");
}

function section(name: string, lines: string[], ifEmpty: string): string {
  if (lines.length === 0) return `# ${ifEmpty}\n`;
  const heading = lines.every((line) => line.startsWith("#")) ? `# ${name}:` : `${name}:`;
  return `${[heading, ...lines].join("\n  ")}\n`;
}
