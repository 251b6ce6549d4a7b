/** The baseline: it copies each message from /robot/ID to every /viewer/ID, with no sign-in, framing, credit or keepalive. */
import { WebSocketServer } from "ws";

const viewersById = new Map();
const server = new WebSocketServer({ host: "127.0.0.1", port: 0, clientTracking: false });
server.on("connection", (socket, { url }) => {
  const [, side, id] = url.split("/");
  const viewers = viewersById.get(id) ?? new Set();
  viewersById.set(id, viewers);
  if (side === "viewer") viewers.add(socket);
  socket.on("close", () => viewers.delete(socket));
  socket.on("message", (data) => {
    for (const viewer of viewers) viewer.send(data);
  });
});
server.on("listening", () => console.log(JSON.stringify(`ws://127.0.0.1:${server.address().port}`)));
