/** The other baseline: each frame as a JPEG of quality 75, to every WebSocket. It prints its port. */
import { createServer } from "node:http";
import sharp from "sharp";
import { WebSocketServer } from "ws";
import { film, HEIGHT, WIDTH } from "./footage.ts";

const server = createServer((_request, response) => response.end());
const { clients } = new WebSocketServer({ server });
sharp.cache(false);
film(process.argv[2], "rgb", async (data) => {
  const picture = sharp(data, { raw: { width: WIDTH, height: HEIGHT, channels: 3 } });
  const jpeg = await picture.jpeg({ quality: 75, optimiseCoding: false }).toBuffer();
  for (const client of clients) client.send(jpeg);
});
server.listen(0, () => console.log(server.address().port));
