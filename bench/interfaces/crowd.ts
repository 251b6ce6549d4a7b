/** The hub's other robots, in one process. Each has asked for help. */
import { bridge } from "../../robot/index.ts";

const { url, state, keys } = JSON.parse(process.env.CROWD);
for (const [id, key] of Object.entries(keys))
  (await bridge({ id, state, hubs: [{ url, key }], drive: () => {} })).help.ask("Stuck at the gate");
console.log("{}");
