import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { defer } from "../support/cleanup.ts";

/** A webhook's receiver on loopback. It gives `answers` in turn, and then 204. `messages` throws on a wrong signature. */
export async function startReceiver() {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const [attempts, answers] = [[], []];
  const server = createServer(async (request, response) => {
    attempts.push({ headers: request.headers, body: await text(request) });
    response.writeHead(...(answers.shift() ?? [204])).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  defer(close);
  return {
    env: {
      REINS_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/token`,
      REINS_WEBHOOK_SECRET: secret,
    },
    attempts,
    answers,
    close,
    messages: () => attempts.map(({ body, headers }) => new Webhook(secret).verify(body, headers)),
  };
}
