/** The working process of `reins run`. */
import { runWorker } from "../index.ts";
import { startRobot } from "./start.ts";

await runWorker(startRobot);
