/** The working process of `reins demo --robot arm`. */
import { runWorker } from "../../index.ts";
import { startArmSimulator } from "./simulator.ts";

await runWorker(startArmSimulator);
