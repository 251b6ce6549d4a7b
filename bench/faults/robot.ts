/** The daemon of a robot with one small camera and a drive. */
import { Command } from "commander";
import { runDaemon } from "../../cli/daemon.ts";
import { addRobotFlags } from "../../cli/flags.ts";

const flags = addRobotFlags(new Command()).parse().opts();
process.env.REINS_JSON = "1";
const entry = new URL("worker.ts", import.meta.url);
await runDaemon(flags, { id: "rover", entry, config: {}, pin: "everywhere", drive: {} });
process.exit();
