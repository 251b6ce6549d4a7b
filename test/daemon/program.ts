/** A daemon whose motors are a file, so that a test sees what they got from either process. */
import { Command } from "commander";
import { runDaemon } from "../../cli/daemon.ts";
import { addRobotFlags } from "../../cli/flags.ts";
import { fileMotors } from "./file-motors.ts";

const command = addRobotFlags(new Command()).argument("<config>").parse();
const config = JSON.parse(command.args[0]);
const entry = new URL("worker.ts", import.meta.url);
const open = async ({ warn }) => {
  warn("Nobody listens.");
  return fileMotors(config.motors);
};
try {
  await runDaemon(command.opts(), { id: "rover", entry, config, drive: { ...config.drive, open } });
} catch (error) {
  console.error(`reins: ${error.message}`);
  process.exitCode = 1;
}
process.exit();
