/** Network cameras on loopback, with real ffmpeg output. */
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { defer } from "../support/cleanup.ts";
import { FLAG_INPUT } from "./pictures.ts";

async function listening(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const unplug = () => {
    for (const socket of sockets) socket.destroy();
  };
  defer(() => {
    server.close();
    unplug();
  });
  return { host: `127.0.0.1:${server.address().port}`, unplug, sockets };
}

function film(output, until) {
  const ffmpeg = spawn("ffmpeg", ["-v", "quiet", "-re", ...FLAG_INPUT, "-t", "120", ...output.split(" ")]);
  until.on("close", () => ffmpeg.kill("SIGKILL"));
  return ffmpeg;
}

export async function mjpegCamera() {
  const server = createHttpServer((_request, response) => {
    response.writeHead(200, { "content-type": "multipart/x-mixed-replace;boundary=ffmpeg" });
    film("-f mpjpeg -", response).stdout.pipe(response);
  });
  const camera = await listening(server);
  return { ...camera, url: `http://${camera.host}/stream` };
}

const SDP =
  "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n";
const ENCODE = "-pix_fmt yuv420p -c:v libx264 -tune zerolatency -g 10 -f rtp";

/** RTSP over TCP. `login` is "user:password". */
export async function rtspCamera({ login, redirect } = {}) {
  const play = async (socket) => {
    const rtp = createSocket("udp4").bind(0, "127.0.0.1");
    socket.on("close", () => rtp.close());
    await once(rtp, "listening");
    rtp.on("message", (packet) =>
      socket.write(Buffer.concat([Buffer.of(36, 0, packet.length >> 8, packet.length), packet])),
    );
    film(`${ENCODE} -rtpflags skip_rtcp rtp://127.0.0.1:${rtp.address().port}`, socket);
  };
  const answer = (socket, request) => {
    const method = /^[A-Z_]+(?= rtsp)/.exec(request)?.[0];
    const reply = (status, headers = "", body = "") =>
      socket.write(
        `RTSP/1.0 ${status}\r\n${/CSeq: \d+/.exec(request)}\r\n${headers}Content-Length: ${body.length}\r\n\r\n${body}`,
      );
    if (!method) return;
    if (redirect) return reply("302 Moved", `Location: ${redirect}\r\n`);
    if (login && !request.includes(btoa(login)))
      return reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n');
    if (method === "DESCRIBE") return reply("200 OK", "Content-Type: application/sdp\r\n", SDP);
    if (method === "SETUP" && !request.includes("/TCP")) return reply("461 Unsupported Transport");
    if (method === "SETUP")
      return reply("200 OK", "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n");
    reply("200 OK");
    if (method === "PLAY") play(socket);
  };
  const camera = await listening(
    createServer((socket) => socket.on("data", (request) => answer(socket, request.toString("latin1")))),
  );
  return { ...camera, url: `rtsp://${login ? `${login}@` : ""}${camera.host}/live` };
}
