import { converted, type Entry, type GraphSource, type Robot } from "../index.ts";
import { repeat } from "./repeat.ts";
import type { Rover } from "./rover.ts";

const REPORT_HZ = 2;
const TOPIC_HZ = 10;
const LOW_BATTERY = 0.2;

const TOPICS: Record<string, { node: string; type: string; read(rover: Rover): unknown }> = {
  "/pose": { node: "/base", type: "Pose", read: ({ pose }) => pose },
  "/velocity": { node: "/base", type: "Twist", read: ({ body }) => body.measured },
  "/battery": {
    node: "/battery",
    type: "Battery",
    read: ({ battery, charging }) => ({ percent: battery * 100, charging }),
  },
};
const RESET_ODOMETER: Entry = { kind: "service", name: "/base/reset_odometer", type: "Trigger" };

/** The simulated robot's log, diagnostics, battery and graph. `current` gives the robot as it is now. */
export function offerInspection({ inspect }: Robot, current: () => Rover, signal: AbortSignal): void {
  let logged = "";
  repeat(REPORT_HZ, signal, () => {
    const { activity, battery, charging, body, motorFault } = current();
    if (activity !== logged)
      inspect.log({
        level: body.bumped ? "warning" : "info",
        node: "base",
        text: `The robot is ${activity}.`,
      });
    logged = activity;
    inspect.battery({ percent: battery * 100, charging });
    inspect.diagnostic({
      name: "Base",
      level: motorFault ? "error" : body.bumped ? "warning" : "ok",
      message: motorFault || activity,
      values: [{ key: "Driven", value: `${body.odometerM.toFixed(1)} m` }],
    });
    inspect.diagnostic({
      name: "Battery",
      level: battery <= LOW_BATTERY ? "warning" : "ok",
      message: charging ? "charging" : battery <= LOW_BATTERY ? "low: send the robot home" : "discharging",
      values: [{ key: "Charge", value: `${(battery * 100).toFixed(1)}%` }],
    });
  });
  inspect.offerGraph(graphOf(current));
}

function graphOf(current: () => Rover): GraphSource {
  const node = (name: string): Entry => ({ kind: "node", name });
  const owned = [
    ...Object.entries(TOPICS).map(([name, { node, type }]) => ({
      node,
      entry: { kind: "topic", name, type } as Entry,
    })),
    { node: "/base", entry: RESET_ODOMETER },
  ];
  return {
    list: async () => [node("/base"), node("/battery"), ...owned.map(({ entry }) => entry)],
    links: async ({ kind, name }) =>
      kind === "node"
        ? owned.filter(({ node }) => node === name).map(({ entry }) => ({ relation: "Offers", entry }))
        : owned
            .filter(({ entry }) => entry.name === name)
            .map((each) => ({ relation: "From", entry: node(each.node) })),
    topic: async ({ name }) => ({
      encoder: converted("json.v1", (message) => message),
      bulky: false,
      subscribe: (send, _explain, signal) =>
        repeat(TOPIC_HZ, signal, () => send(TOPICS[name]?.read(current()))),
    }),
    service: async () => ({
      request: [],
      bulky: false,
      async call(_request, lastCheck) {
        lastCheck();
        const { body } = current();
        const driven = body.odometerM;
        body.odometerM = 0;
        return { driven_m: driven };
      },
    }),
    parameters: async (name) =>
      name === "/battery"
        ? [
            {
              name: "percent",
              type: "float64",
              value: Math.round(current().battery * 100),
              description: "From 5 to 100.",
            },
          ]
        : [],
    async setParameter(_node, _parameter, percent, lastCheck) {
      if (typeof percent !== "number" || !(percent >= 5 && percent <= 100))
        throw new Error("percent is a number from 5 to 100");
      lastCheck();
      current().battery = percent / 100;
    },
  };
}
