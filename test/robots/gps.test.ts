import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { McapWriter, TempBuffer } from "@mcap/core";
import { parse } from "yaml";
import { Catalogue } from "../../robot/adapters/lcm/catalogue.ts";
import { robotFileFor } from "../../robot/adapters/ros2/discover.ts";
import { MessageType } from "../../robot/adapters/ros2/message-type.ts";
import { draft } from "../../robot/file/init.ts";
import { tempFolder } from "../support/cleanup.ts";
import { watchReplay } from "./recordings.ts";

const TYPE = "sensor_msgs/msg/NavSatFix";
/** The fields that Reins reads. */
const DEFINITION = `sensor_msgs/NavSatStatus status
float64 latitude
float64 longitude
float64 altitude
float64[9] position_covariance
uint8 position_covariance_type
${"=".repeat(80)}
MSG: sensor_msgs/NavSatStatus
int8 status`;

test("init finds a NavSatFix in ROS 2 and in LCM", () => {
  const graph = { "/fix": { publishers: [{ node: "gnss", type: TYPE }], subscribers: [] } };
  expect(parse(robotFileFor(graph, [])).channels).toEqual({
    fix: { from: "ros2:/fix", encoding: "gps.json.v1" },
  });

  const path = join(tempFolder(), "fix.lcm");
  writeFileSync(path, "package sensor_msgs; struct NavSatFix { double latitude, longitude; }");
  const lcm = new Map([["GPS", new Catalogue([path]).schema("sensor_msgs.NavSatFix")]]);
  const { channels } = parse(draft({ devices: [], lcm, schemas: [] }));
  expect(Object.values(channels)).toMatchObject([{ from: "lcm:GPS", encoding: "gps.json.v1" }]);
});

test("a recorded NavSatFix replays as fixes, with its gaps", async () => {
  const file = new TempBuffer();
  const writer = new McapWriter({ writable: file });
  await writer.start({ profile: "ros2", library: "test" });
  const schemaId = await writer.registerSchema({
    name: TYPE,
    encoding: "ros2msg",
    data: Buffer.from(DEFINITION),
  });
  const channelId = await writer.registerChannel({
    topic: "/fix",
    schemaId,
    messageEncoding: "cdr",
    metadata: new Map(),
  });
  for (const [sequence, status] of [0, -1].entries()) {
    const data = new MessageType(TYPE, DEFINITION).encode({
      status: { status },
      latitude: 52.5,
      longitude: 13.4,
    });
    const logTime = BigInt(sequence + 1) * 1_000_000_000n;
    await writer.addMessage({ channelId, sequence, logTime, publishTime: logTime, data });
  }
  await writer.end();
  const path = join(tempFolder(), "drive.mcap");
  writeFileSync(path, file.get());

  // The bridge itself watches the fixes, so only the second channel shows that the page has subscribed.
  const [fixes] = await (await watchReplay(path, ["/fix:gps", "/fix"])).play(2);
  expect(fixes).toEqual([{ latitude: 52.5, longitude: 13.4, altitudeM: 0 }, null]);
});
