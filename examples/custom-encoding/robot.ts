// Encodings of your own, both ways. Usage: node robot.ts [PORT]
import { join } from "node:path";
import { bridge, defineDecoder, defineEncoder, rx, tx } from "reins";

type Trail = { x: number; y: number }[];

// To the page: eight bytes a point, and their number in the frame's meta.
const trailEncoder = defineEncoder("trail.points.v1", (points: Trail) => ({
  payload: new Uint8Array(Float32Array.from(points.flatMap(({ x, y }) => [x, y])).buffer),
  meta: { n: points.length },
}));

// From the page: its JSON is checked here, and what is thrown rejects the page's promise.
const cornersDecoder = defineDecoder("corners.json.v1", (value) => {
  if (Number.isInteger(value) && Number(value) >= 3 && Number(value) <= 100) return Number(value);
  throw new Error("a shape has 3 to 100 corners");
});

const robot = await bridge({
  id: "shapes",
  serve: { port: Number(process.argv[2] ?? 7780), rtc: false, serveDir: join(import.meta.dirname, "page") },
  channels: {
    trail: rx(trailEncoder, { resendOnSubscribe: true }),
    corners: tx(cornersDecoder, { publish: "shared" }),
  },
});

function draw(corners: number): void {
  const angles = Array.from({ length: corners }, (_, corner) => (2 * Math.PI * corner) / corners);
  robot.channels.trail.send(angles.map((angle) => ({ x: Math.cos(angle), y: Math.sin(angle) })));
}

draw(3);
robot.channels.corners.on((corners, { viewer }) => {
  draw(corners);
  return `Drew ${corners} corners for ${viewer}.`;
});

console.log(`${robot.url} PIN ${robot.pin}`);
await robot.closed;
