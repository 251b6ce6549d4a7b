/**
 * The baseline: a hub and a robot that do nothing but carry bytes. `node echo.ts` is the hub, which takes HTTP/1.1,
 * WebSockets and gRPC. `node echo.ts URL WIDTH HEIGHT` is the robot, which dials it.
 */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import { WebSocket, WebSocketServer } from "ws";
import { testPicture } from "./picture.ts";

const buffer = async (stream) => Buffer.concat(await stream.toArray());
const NO_LIMIT = { maxPayload: 0 };

/** An order is an echo of features.ts as JSON, with spaces up to its length. This also runs in the page. */
export const orderOf = (echo) => JSON.stringify(echo).padEnd(echo.up);

/** A message with the five bytes that gRPC puts before it. */
export function grpcFrame(message) {
  const head = Buffer.alloc(5);
  head.writeUInt32BE(message.length, 1);
  return Buffer.concat([head, message]);
}

export async function exchange(socket, message) {
  socket.send(message);
  return (await once(socket, "message"))[0];
}

async function serveHub(filler) {
  let robot;
  function answer(order) {
    const { hops, down } = JSON.parse(order);
    return hops === 2 ? exchange(robot, order) : filler.subarray(0, down);
  }
  const http = createServer(async (request, response) =>
    response.setHeader("access-control-allow-origin", "*").end(await answer(await buffer(request))),
  );
  new WebSocketServer({ server: http, ...NO_LIMIT }).on("connection", (socket, { url }) => {
    if (url === "/robot") robot = socket;
    else socket.on("message", async (order) => socket.send(await answer(order)));
  });
  const grpc = createHttp2Server({ maxSessionMemory: 100 }, async (request, response) => {
    const message = await answer((await buffer(request)).subarray(5));
    response.setHeader("content-type", "application/grpc");
    response.addTrailers({ "grpc-status": "0" });
    response.end(grpcFrame(message));
  });
  const urlOf = async (server) => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  };
  console.log(JSON.stringify({ http: await urlOf(http), grpc: await urlOf(grpc) }));
}

async function serveRobot(filler, url, width, height) {
  const { data } = testPicture({ width, height });
  const socket = new WebSocket(`${url}/robot`, NO_LIMIT).on("message", async (order) => {
    const { down, waitMs, jpeg } = JSON.parse(order);
    if (waitMs) await sleep(waitMs);
    const raw = { width, height, channels: 3 };
    socket.send(
      jpeg ? await sharp(data, { raw }).jpeg({ quality: 75 }).toBuffer() : filler.subarray(0, down),
    );
  });
  await once(socket, "open");
  console.log("{}");
}

if (import.meta.main) {
  const [url, ...size] = process.argv.slice(2);
  const filler = randomBytes(40e6);
  await (url ? serveRobot(filler, url, ...size.map(Number)) : serveHub(filler));
}
