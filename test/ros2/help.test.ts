import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { signIn } from "../../web/sdk/index.ts";
import { tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { sourceRos, startNode } from "./ros.ts";

const TYPE = "diagnostic_msgs/srv/AddDiagnostics";

test("a ROS robot shows its NavSatFix, asks for help through a service and hears the outcome", async () => {
  sourceRos(41);
  const ros = startNode();
  const file = join(tempFolder(), "robot.yaml");
  writeFileSync(
    file,
    `id: rover
channels:
  gps: { from: "ros2:/fix", encoding: gps.json.v1 }
help: { service: "ros2:/help", type: ${TYPE}, status: "ros2:/help_status" }
`,
  );
  const { url, pin } = await startReins(["run", file, "--no-rtc"]);
  const hub = await signIn({ url, pin, name: "Ada" });
  const fix = async () => (await hub.robots())[0].status?.fix;
  await ros.publish(
    "/fix",
    "sensor_msgs/NavSatFix",
    { status: { status: 0 }, latitude: 52.5, longitude: 13.4 },
    { hz: 5 },
  );
  await ros.subscribe("/help_status", "std_msgs/String", { durable: true });
  await ros.call("/help", TYPE, { load_namespace: "stuck in the gate" });
  await ros.hears("/help", { success: true });

  const request = await eventually(
    async () => (await hub.help.list())[0] ?? Promise.reject(new Error("none")),
  );
  expect(request).toMatchObject({ cause: "asked", reason: "stuck in the gate" });
  await hub.help.resolve(request, "opened it");
  const outcome = {
    id: ros.heard("/help")[0].message,
    reason: request.reason,
    state: "resolved",
    operator: "Ada",
    note: "opened it",
  };
  await ros.hears("/help_status", { data: JSON.stringify(outcome) });

  await eventually(async () => expect(await fix()).toMatchObject({ latitude: 52.5, longitude: 13.4 }));
  await ros.change("/fix", "", { status: { status: -1 } });
  await eventually(async () => expect(await fix()).toBeUndefined());
});
