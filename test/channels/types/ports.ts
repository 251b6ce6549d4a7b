// Compiled and never run. The compiler fails on an expected error that does not come.
import { bridge, defineDecoder, defineEncoder, rx, tx } from "reins";

const words = defineEncoder("words.v1", (list: string[]) => Buffer.from(list.join()));
const day = defineDecoder("day.json.v1", (value) => new Date(String(value)));

const { channels, addChannel } = await bridge({
  id: "typed",
  channels: {
    odom: rx(),
    color_image: rx(),
    wrist: rx("jpeg.v1"),
    health: rx<{ battery: number }>({ delivery: "latest" }),
    anything: rx(),
    words: rx(words),
    goal: tx("point.json.v1", { publish: "shared", on: ({ x, y }) => x + y }),
    day: tx(day),
  },
  layout: ["wrist", { column: [{ map: { goal: "goal" } }, "teleop"] }],
});
const picture = { format: "jpeg", data: new Uint8Array() } as const;

channels.odom.send({ x: 1, y: 2, yaw: 3 });
channels.color_image.send(picture);
channels.wrist.send(picture);
channels.health.send({ battery: 1 });
channels.anything.send([1, "two"]);
channels.words.send(["a"]);
channels.day.on((date, { viewer }) => `${viewer} ${date.getDay()}`);
addChannel("late", rx("text.json.v1")).send("text");

// @ts-expect-error A built-in name keeps its type.
channels.odom.send({ x: 1, y: 2 });
// @ts-expect-error A camera takes pictures.
channels.wrist.send("picture");
// @ts-expect-error The declared type holds.
channels.health.send({ battery: "full" });
// @ts-expect-error So does an encoder's.
channels.words.send([1]);
// @ts-expect-error Nothing is sent on a channel to the robot.
channels.goal.send({ x: 1, y: 2 });
// @ts-expect-error A handler gets the decoder's type.
channels.day.on((text: string) => text);
// @ts-expect-error There is no such channel.
channels.missing.send(1);
// @ts-expect-error A channel added late is typed too.
addChannel("later", rx("bool.json.v1")).send("yes");
// @ts-expect-error A source sends the channel's type.
rx("path.json.v1", { source: (send) => send("north") });
