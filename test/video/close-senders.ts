/** Opens and closes senders in pairs, and collects the first of each while the second is open. Run it with --expose-gc. */
import { setTimeout as sleep } from "node:timers/promises";
import { openWhip } from "../../media/sfu/whip-sender.ts";

const entry = {
  whipUrl: "http://127.0.0.1/rtc/whip",
  ticket: () => Promise.reject(new Error("the hub has gone")),
};
for (let round = 0; round < 10; round++) {
  const lives = [new AbortController(), new AbortController()];
  for (const { signal } of lives)
    await openWhip(entry, {}, signal).catch(({ message }) => console.log(message));
  while (lives.length > 0) {
    await sleep(10);
    gc();
    await sleep(10);
    lives.shift().abort();
  }
}
