/** The working process of `reins demo`. */
import { runWorker } from "../index.ts";
import { startSimulator } from "./simulator.ts";

await runWorker(startSimulator);
